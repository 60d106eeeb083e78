//! `--batch`: resuming, lost confirmations, late results and the budget.

use crate::batch_service::*;
use crate::support::*;

#[test]
fn a_run_killed_while_waiting_resumes_without_submitting_again() {
    for id in PROVIDERS {
        let (service, project) =
            Service::start(id, 8, State { is_running: true, ..State::default() });
        let mut child = project.start("run --record --batch");
        wait_until(|| service.state().polls > 0);
        child.kill().unwrap();
        child.wait().unwrap();

        // Nor does a live run pay for what the batch will bring.
        let before = service.server.requests().iter().filter(|r| r.method == "POST").count();
        project.run("run --record").exits(3).says("8 requests in a batch");
        assert_eq!(project.ok("run --dry-run --json").json()["requests"], 0);
        service.state().is_running = false;
        project.ok("run --record --batch --out batch");
        assert_eq!(service.server.requests().iter().filter(|r| r.method == "POST").count(), before);
        assert_eq!(service.sizes(), [8]);

        project.ok("run");
        assert_eq!(project.files("batch"), project.files("results"));
        assert_eq!(matrix(&project.scanner()["typed"]), [4, 4, 0, 0]);
        assert_eq!(project.scanner()["usage"]["cost_usd"], 0.08, "half of 8 × $0.02");
    }
}

#[test]
fn a_batch_from_before_a_new_default_is_not_paid_for_again() {
    let (service, project) =
        Service::start(PROVIDERS[0], 2, State { is_running: true, ..State::default() });
    project.edit("cases.csv", "flaw(0)", "flaw(0) # Injection.");
    project.edit("eval.yaml", "cases.csv", "{path: cases.csv, view: raw}");
    let mut child = project.start("run --record --batch");
    wait_until(|| service.state().polls > 0);
    child.kill().unwrap();
    child.wait().unwrap();
    service.state().is_running = false;
    project.edit("eval.yaml", ", view: raw", "");
    project.run("run --record --batch").exits(2).says("`view: raw`");
    assert_eq!(service.sizes(), [2]);
}

#[cfg(unix)]
#[test]
fn a_batch_whose_file_git_takes_away_is_stored_again() {
    let (service, project) =
        Service::start(PROVIDERS[0], 4, State { is_running: true, ..State::default() });
    let child = project.start("run --record --batch");
    wait_until(|| service.state().polls > 0);
    std::fs::remove_dir_all(project.path("cassettes/openai/gpt-6.1-terra/batches")).unwrap();
    crate::survival::signal(&child, "INT");
    Run::ended(child).exits(130);
    service.state().is_running = false;
    project.ok("run --record --batch");
    assert_eq!(service.sizes(), [4]);
}

#[test]
fn a_batch_whose_confirmation_was_lost_is_found_again() {
    for id in PROVIDERS {
        let (service, project) =
            Service::start(id, 4, State { loses_next_confirmation: true, ..State::default() });
        project.ok("run --record --batch");
        assert_eq!(service.sizes(), [4]);
    }
}

#[test]
fn only_what_expired_is_submitted_again() {
    for id in PROVIDERS {
        let (service, project) = Service::start(id, 8, State { expired: 3, ..State::default() });
        project.run("run --record --batch").exits(3);
        assert_eq!(project.scanner()["status"]["failed"], 3);
        project.ok("run --record --batch");
        assert_eq!(service.sizes(), [8, 3]);
    }
}

#[test]
#[ignore = "slow: 50,001 requests"]
fn slow_a_run_past_the_vendors_limit_is_split() {
    let (service, project) = Service::start(PROVIDERS[0], 50_001, State::default());
    // The limit is on their number, so short requests and replies with no finding will do.
    project.write("cases.csv", project.read("cases.csv").replace("flaw(", "fine("));
    project.write("short.jinja", "{{ code }}");
    let prompt = "prompt: {template: short.jinja, schema: none}";
    project.write("eval.yaml", format!("{}\n{prompt}", project.read("eval.yaml")));
    project.ok("run --record --batch");
    assert_eq!(service.sizes(), [50_000, 1]);
}

#[test]
fn a_batch_stays_within_the_budget() {
    let (service, project) = Service::start(PROVIDERS[0], 8, State::default());
    project.run("run --record --batch --max-cost 0.055").exits(3).says("--max-cost");
    assert_eq!(service.sizes(), [5]);
}

#[test]
fn a_provider_without_batches_is_refused() {
    let (service, project) = Service::start("ollama/x", 1, State::default());
    project.run("run --record --batch").exits(2).says("has no batch API");
    project.run("run --batch").exits(2).says("--record");
    assert_eq!(service.server.count(), 0);
}

#[test]
fn a_resumed_run_counts_the_batches_that_it_takes_up() {
    for id in PROVIDERS {
        let (service, project) =
            Service::start(id, 40, State { is_running: true, ..State::default() });
        for _ in 0..3 {
            let polls = service.state().polls;
            let mut child = project.start("run --record --batch --max-cost 0.2");
            wait_until(|| service.state().polls > polls + 1);
            child.kill().unwrap();
            child.wait().unwrap();
        }
        service.state().is_running = false;
        project.run("run --record --batch --max-cost 0.2").exits(3).says("This run spent $0.20.");
        assert_eq!(service.sizes(), [20]);
    }
}

#[test]
fn replies_that_state_no_usage_count_in_full() {
    let state = State { hides_usage: true, ..State::default() };
    let (service, project) = Service::start(PROVIDERS[0], 20, state);
    project.run("run --record --batch --max-cost 0.05").exits(3).says("up to $0.05");
    assert_eq!(service.sizes(), [5]);
}

#[test]
fn a_batch_that_is_slow_to_be_created_or_listed_is_not_submitted_again() {
    for id in PROVIDERS {
        let (service, project) =
            Service::start(id, 4, State { creation_seconds: 2, ..State::default() });
        project.write("eval.yaml", project.read("eval.yaml") + "\ntimeout: 1");
        project.ok("run --record --batch");
        assert_eq!((service.sizes(), service.state().listings), (vec![4], 0));

        let state = State { loses_next_confirmation: true, early_listings: 2, ..State::default() };
        let (service, project) = Service::start(id, 4, state);
        project.ok("run --record --batch");
        assert_eq!(service.sizes(), [4]);
    }
}

#[test]
fn a_batch_that_is_neither_confirmed_nor_listed_stops_the_run_and_is_taken_up_later() {
    let state =
        State { loses_next_confirmation: true, early_listings: usize::MAX, ..State::default() };
    let (service, project) = Service::start(PROVIDERS[0], 4, state);
    project.run("run --record --batch").exits(1).says("sent but not confirmed");
    // A later run knows no more than this one did.
    project.run("run --record --batch").exits(1).says("sent but not confirmed");
    service.state().early_listings = 0;
    project.ok("run --record --batch");
    assert_eq!(service.sizes(), [4]);
}

/// Anthropic's batches carry no name of ours, so any recent one of the same size may be ours.
#[test]
fn another_batch_of_the_same_size_does_not_end_the_search_for_a_lost_one() {
    let (service, project) = Service::start(PROVIDERS[1], 8, State::default());
    project.ok("run --record --batch --limit 4");
    service.state().loses_next_confirmation = true;
    service.state().early_listings = 2;
    project.ok("run --record --batch");
    assert_eq!((service.sizes(), project.recordings()), (vec![4, 4], 8));
}

#[test]
fn results_that_come_late_or_short_are_waited_for() {
    for id in PROVIDERS {
        let state = State { short_downloads: vec![3, 0], ..State::default() };
        let (service, project) = Service::start(id, 8, state);
        project.ok("run --record --batch").says("This run spent $0.0800.");
        assert_eq!((service.sizes(), project.recordings()), (vec![8], 8));
    }
}

#[test]
fn a_batch_of_too_many_tokens_names_the_setting_for_smaller_ones_in_turn() {
    let state = State { most_queued: Some(4), ..State::default() };
    let (service, project) = Service::start(PROVIDERS[0], 9, state);
    project.run("run --record --batch").exits(3).says("set `batch_size: 4`");
    project.write("eval.yaml", project.read("eval.yaml") + "\nbatch_size: 4");
    project.ok("run --record --batch");
    assert_eq!(service.sizes(), [9, 4, 4, 1]);
}

#[test]
fn a_secret_in_extra_is_not_stored_with_a_batch() {
    let (service, project) =
        Service::start(PROVIDERS[0], 2, State { is_running: true, ..State::default() });
    project.edit("eval.yaml", "max_tokens", &format!("extra: {{api_key: {KEY}}}, max_tokens"));
    let child = project.start("run --record --batch");
    wait_until(|| service.state().polls > 0);
    assert!(!project.files("cassettes").values().any(|text| text.contains(KEY)));
    service.state().is_running = false;
    Run::ended(child).exits(0);
}
