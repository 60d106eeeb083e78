//! Kills, interrupts, full disks and rivals: nothing is lost, and nothing is paid for twice.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};

use crate::server::*;
use crate::support::*;

pub fn signal(child: &Child, name: &str) {
    let kill = format!("kill -{name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

/// The binary, started by a shell after these commands.
fn after(project: &Project, commands: &str) -> Command {
    let mut shell = project.program("sh");
    let script = format!("{commands}; exec \"$0\" run --record");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_vulneval")]);
    shell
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
    signal(&child, "INT");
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
    signal(&child, "INT");
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(said.any(|line| line.unwrap().contains("Ctrl-C again")));
    signal(&child, "INT");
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
    let run = Run::of(&mut after(&project, "trap '' XFSZ; ulimit -f 40"));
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

#[test]
fn a_segment_that_git_takes_away_is_written_again() {
    for is_put_back in [true, false] {
        let server = Server::slow(20);
        let project = Project::with_cases(100);
        project.configure(&server, "", "concurrency: 4");
        let child = project.start("run --record");
        wait_until(|| server.count() >= 20);
        let segment = project.segments().remove(0);
        let stashed = project.read(&segment);
        std::fs::remove_file(project.path(&segment)).unwrap();
        if is_put_back {
            project.write(&segment, stashed);
        }
        Run::ended(child).exits(0);
        project.ok("run");
        assert_eq!(server.count(), 100);
    }
}

#[test]
fn a_low_limit_on_open_files_is_raised_or_kept_to() {
    for (limit, is_warned) in [("ulimit -S -n 100", false), ("ulimit -n 160", true)] {
        let server = Server::slow(300);
        let project = Project::with_cases(150);
        project.configure(&server, "", "concurrency: 128");
        let run = Run::of(&mut after(&project, limit)).exits(0);
        assert_eq!(run.stderr.contains("a concurrency of only 32"), is_warned, "{}", run.stderr);
        assert_eq!(server.count(), 150);
    }
}

#[test]
fn termination_ends_the_commands_in_flight() {
    for (name, number) in [("TERM", 15), ("HUP", 1)] {
        let project = Project::with_cases(1);
        project.write("eval.yaml", "dataset: cases.csv\nmodels: [slow/v1]");
        project.write("providers/slow.yaml", "command: [sh, -c, 'sleep 200 > pipe']");
        assert!(project.program("mkfifo").arg("pipe").status().unwrap().success());
        // Tests that run under `nohup` would otherwise hand down their ignored SIGHUP.
        let start = ["--default-signal=HUP", env!("CARGO_BIN_EXE_vulneval"), "run", "--record"];
        let mut child = project.program("env").args(start).spawn().unwrap();
        // Opening the pipe waits until the command runs, and reading it until the command is dead.
        let mut pipe = std::fs::File::open(project.path("pipe")).unwrap();
        let reader = std::thread::spawn(move || std::io::copy(&mut pipe, &mut std::io::sink()));
        signal(&child, name);
        wait_until(|| reader.is_finished());
        assert_eq!(child.wait().unwrap().signal(), Some(number));
    }
}

#[test]
fn under_nohup_a_hangup_changes_nothing() {
    let server = Server::slow(100);
    let project = Project::with_cases(8);
    project.configure(&server, "", "concurrency: 1");
    let child = after(&project, "trap '' HUP").spawn().unwrap();
    wait_until(|| server.count() > 0);
    signal(&child, "HUP");
    Run::ended(child).exits(0);
}

#[test]
fn a_suspension_longer_than_the_time_out_loses_no_reply() {
    let server = Server::slow(1000);
    let project = Project::with_cases(2);
    project.configure(&server, "", "timeout: 5");
    let child = project.start("run --record");
    wait_until(|| server.count() == 2);
    signal(&child, "STOP");
    std::thread::sleep(std::time::Duration::from_secs(6));
    signal(&child, "CONT");
    Run::ended(child).exits(0);
    assert_eq!(server.count(), 2);
}
