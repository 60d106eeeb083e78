//! Kills, interrupts, full disks and rivals: nothing is lost, and nothing is paid for twice.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command};

use crate::server::*;
use crate::support::*;

fn interrupt(child: &Child) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn five_kills_cost_only_what_was_in_flight() {
    let server = Server::slow(20);
    let project = Project::with_cases(600);
    project.configure(&server, "", "concurrency: 4");
    for kill in 1..=5 {
        let mut child = project.start("run --record");
        wait_until(|| server.count() >= kill * 60);
        child.kill().unwrap();
        child.wait().unwrap();
    }
    project.ok("run --record");
    assert!((600..=600 + 5 * 4).contains(&server.count()), "{}", server.count());
    assert_eq!(matrix(&project.scanner()["typed"]), [300, 300, 0, 0]);
}

#[test]
fn the_first_interrupt_waits_for_replies_in_flight() {
    let server = Server::slow(500);
    let project = Project::with_cases(200);
    project.configure(&server, "", "concurrency: 3");
    let child = project.start("run --record");
    wait_until(|| server.count() >= 3);
    interrupt(&child);
    Run::ended(child).exits(130);
    assert_eq!(project.recordings(), server.count());
    assert_eq!(project.scanner()["status"]["answered"], server.count());
}

#[test]
fn the_second_interrupt_leaves_without_them() {
    let server = Server::slow(600_000);
    let project = Project::asking(&server, 2);
    let mut child = project.start("run --record");
    wait_until(|| server.count() == 2);
    interrupt(&child);
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(said.any(|line| line.unwrap().contains("Ctrl-C again")));
    interrupt(&child);
    assert_eq!(child.wait().unwrap().code(), Some(130));
}

#[test]
fn two_processes_never_both_pay() {
    let server = Server::slow(30);
    let project = Project::asking(&server, 200);
    let rivals = ["a", "b", "c"].map(|out| project.start(&format!("run --record --out {out}")));
    rivals.into_iter().for_each(|child| drop(Run::ended(child).exits(0)));
    assert_eq!(server.count(), 200);
    assert_eq!(project.files("a"), project.files("b"));
}

#[test]
fn a_full_disk_stops_the_spending() {
    let server = Server::oracle();
    let project = Project::with_cases(300);
    project.configure(&server, "", "concurrency: 2");
    let cramped = "trap '' XFSZ; ulimit -f 40; exec \"$0\" run --record";
    let run = Run::of(project.program("sh").args(["-c", cramped, env!("CARGO_BIN_EXE_vulneval")]));
    run.exits(1).says("cannot write cassettes/");
    let kept = project.recordings();
    assert!(kept > 0 && server.count() <= kept + 2, "{kept} of {}", server.count());
    assert_eq!(project.ok("cassettes verify").stderr, "");
}

#[test]
fn an_unwritable_output_folder_is_found_before_any_request() {
    let server = Server::oracle();
    let project = Project::asking(&server, 2);
    project.run("run --record --out cases.csv/results").exits(1).says("cannot write");
    assert_eq!(server.count(), 0);
}

#[test]
fn a_cassette_that_is_being_recorded_into_is_not_pruned() {
    let server = Server::new(|request, n| {
        right_answer(request).set_delay(std::time::Duration::from_secs(600 * n as u64))
    });
    let project = Project::asking(&server, 1);
    project.ok("run --record");
    project.configure(&server, "temperature: 1", "");
    let mut child = project.start("run --record");
    wait_until(|| server.count() == 2);
    let run = project.run("cassettes prune --yes");
    child.kill().unwrap();
    child.wait().unwrap();
    run.exits(1).says("is being recorded into");
    assert_eq!(project.recordings(), 1);
}
