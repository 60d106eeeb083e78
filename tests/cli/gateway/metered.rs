//! What an agent's requests cost, and the limits on that.

use wiremock::ResponseTemplate;

use super::*;

const CONVERSE: &str = "print(converse())";

#[test]
#[ignore = "needs bubblewrap and Python"]
fn sandbox_eight_endless_agents_are_served_at_most_the_limit() {
    let server = Server::new(|request, _| {
        ok(exploration(request, usize::MAX)).set_delay(std::time::Duration::from_millis(100))
    });
    let project = agent(&server, 8, CONVERSE);
    project.run("run --record --max-cost 1").exits(3).says("This run spent $1.00.");
    assert_eq!((server.count(), project.recordings()), (50, 50));
    assert_eq!(project.scanner()["status"]["missing"], 8);
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn sandbox_a_run_at_its_own_limit_is_truncated_and_goes_on_once_that_is_raised() {
    for (file, from, limit, raised) in [
        ("eval.yaml", "name: m,", "name: m, max_turns: 3,", "name: m, max_turns: 9,"),
        ("providers/mine.yaml", "via:", "max_cost: 0.07\nvia:", "max_cost: 1\nvia:"),
    ] {
        let server = vendor(5);
        let project = agent(&server, 1, CONVERSE);
        project.edit(file, from, limit);
        project.run("run --record").says("This run spent $0.0600.").says("raise that");
        assert_eq!(project.scanner()["status"]["truncated"], 1, "{limit}");
        assert_eq!(project.scanner()["usage"]["cost_usd"], 0.06);
        project.edit(file, limit, raised);
        project.ok("run --record");
        assert_eq!(depths(&server), [0, 1, 2, 3, 4]);
        assert_eq!(project.scanner()["usage"]["cost_usd"], 0.1);
    }
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn sandbox_each_request_is_priced_by_its_own_model_and_not_by_the_agents_word() {
    let server = vendor(1);
    let script = "assert (ask('Title', model='small'), ask('Title', model='unpriced')) == (200, 400)\n\
                  print(json.dumps({'text': converse(), 'usage': {'cost_usd': 9}}))";
    let project = agent(&server, 1, script);
    project.write("providers/openai.yaml", "prices: {small: {input: 0, output: 50}}");
    project.ok("run --record --max-cost 1").says("This run spent $0.0210.");
    let usage = &project.scanner()["usage"];
    assert_eq!((&usage["cost_usd"], &usage["turns"]), (&json!(0.021), &json!(2)));
    let notes = notes(&project);
    assert!(
        notes.contains("also asked small (1)") && notes.contains("no price for unpriced"),
        "{notes}"
    );
    assert_eq!(project.scanner()["setup"]["versions"], json!(["tiny 1.2.3"]));
    assert!(notes.contains("Its program was tiny 1.2.3."), "{notes}");
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn sandbox_a_report_prices_each_turn_at_the_tier_that_served_it() {
    for (tier, cost) in [("priority", json!(0.08)), ("scale", json!(null))] {
        let server = Server::new(move |request, _| {
            let mut body = exploration(request, 2);
            body["service_tier"] = json!(tier);
            ok(body)
        });
        let project = agent(&server, 1, CONVERSE);
        project.edit("eval.yaml", "1000}", "1000, tiers: {priority: 2}}");
        project.ok("run --record");
        assert_eq!(project.scanner()["usage"]["cost_usd"], cost);
    }
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn sandbox_a_providers_error_or_a_cut_prompt_never_passes_for_an_answer() {
    for (cause, words) in [("error", "Not today"), ("cut", "the server cut the prompt")] {
        let server = Server::new(move |request, number| match (number, cause) {
            (0, _) => ok(exploration(request, 9)),
            (_, "error") => error(400, "odd", "Not today"),
            _ => ok(with_tokens(exploration(request, 1), 2048)),
        });
        let project = agent(&server, 1, "print(converse(result='word ' * 5000))");
        project.run("run --record").exits(3).says(words).says("This run spent");
        assert_eq!(
            (project.scanner()["status"]["failed"].as_u64(), project.recordings()),
            (Some(1), 1)
        );
    }
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn sandbox_an_agent_that_tries_again_for_ever_pays_for_three_failures() {
    let start = r#"data: {"choices": [{"delta": {"content": "So"}}]}"#.to_owned() + "\n\n";
    let cut = ResponseTemplate::new(200).set_body_raw(start, "text/event-stream");
    for response in [cut, ResponseTemplate::new(524)] {
        let server = Server::new(move |_, _| response.clone());
        let script = "while True: send({'messages': [], 'stream': True}).read()";
        let project = agent(&server, 1, script);
        project.run("run --record").exits(3).says("up to $0.0600 on requests of unknown cost");
        assert_eq!((server.count(), project.recordings()), (3, 0));
    }
}

#[test]
fn a_dry_run_gives_the_bound() {
    let project = agent(&vendor(1), 3, "");
    project.edit("eval.yaml", "name: m,", "name: m, max_turns: 10,");
    project.ok("run --dry-run").prints(" m can make at most 30 requests, for at most $0.60.");
    project.edit(
        "eval.yaml",
        "1000}",
        "1000, tiers: {priority: 2}}, extra: {service_tier: priority}",
    );
    project.ok("run --dry-run").prints("for at most $1.20.");
    project.edit("providers/mine.yaml", "via:", "max_cost: 0.1\nvia:");
    assert_near(
        &project.ok("run --dry-run --json").json()["models"][0]["most_cost_usd"],
        0.3,
        1e-9,
    );
}
