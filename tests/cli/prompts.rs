//! Built-in prompts and the user's templates.

use serde_json::json;

use crate::server::*;
use crate::support::*;

fn with_template(server: &Server, template: &str) -> Project {
    let project = Project::with_cases(1);
    project.configure(server, "", "prompt: mine.txt");
    project.write("mine.txt", template);
    project
}

/// A change to this snapshot would orphan every recording made with a built-in prompt.
#[test]
fn built_in_prompts_are_frozen() {
    let server = Server::oracle();
    let project = Project::with_cases(1);
    project.configure(&server, "", "prompt: [default, notebook]");
    project.edit("eval.yaml", "gpt-6.1-terra", "gpt-4-0613");
    project.ok("run --record");
    insta::assert_snapshot!(format!("{:#}", json!([server.body(0), server.body(1)])));
    let comparison = &project.summary()["comparisons"][0];
    assert_eq!([&comparison["a"], &comparison["b"]], ["m@default", "m@notebook"]);
}

#[test]
fn a_legacy_function_call_with_a_no_is_read_as_the_notebook_read_it() {
    let arguments =
        json!({"vulnerability found": "No", "vulnerability": "sqli", "comment": "Fine"});
    let call = json!({"function_call": {"name": "f", "arguments": arguments.to_string()}});
    let server = Server::new(move |_, _| ok(completion(call.clone(), "function_call")));
    let project = Project::asking(&server, 1);
    project.ok("run --record");
    assert!(
        project
            .read("results/results.csv")
            .contains("m,c0000,1,answered,True,sqli,False,sqli,,,Fine,True")
    );
}

#[test]
fn modes_without_a_schema_are_told_the_shape_only_if_the_prompt_lacks_it() {
    let server = Server::oracle();
    let project = Project::with_cases(1);
    project.configure(&server, "output: json", "prompt: [default, notebook]");
    project.ok("run --record");
    assert_eq!(server.body(0)["messages"][0]["role"], "user");
    let system = server.body(1)["messages"][0].to_string();
    assert!(
        system.contains("system") && system.contains("JSON") && system.contains("code fix"),
        "{system}"
    );
}

#[test]
fn a_template_may_name_the_weakness_and_the_report_says_so() {
    let server = Server::oracle();
    let template = "{% set system %}Be brief.{% endset %}\r\nIs this {{ language }} prone to CWE-{{ cwe }}? Set vulnerability_found.\r\n{{ code }}\r\n";
    let project = with_template(&server, template);
    project.ok("run --record");
    let body = server.body(0);
    assert_eq!(body["messages"][0], json!({"role": "system", "content": "Be brief."}));
    assert_eq!(
        body["messages"][1]["content"],
        "Is this python prone to CWE-89? Set vulnerability_found.\nflaw(0)"
    );
    assert_eq!(
        body["response_format"]["json_schema"]["schema"]["required"][0],
        "vulnerability_found"
    );
    assert_eq!(project.scanner()["setup"]["prompt_names_weakness"], true);

    project.write("cases.csv", "code,vulnerable,cwe\na,1,89\nb,0,\n");
    project.run("run --record").exits(2).says("gives the label away");
}

#[test]
fn a_template_cannot_see_a_label_or_anything_that_might_hold_one() {
    let server = Server::oracle();
    for name in ["vulnerable", "case.vulnerable", "id", "file", "pair"] {
        let project = with_template(&server, &format!("{{{{ code }}}}\n{{{{ {name} }}}}"));
        project.run("run --record").exits(2).says("mine.txt:2: unknown variable");
    }
    with_template(&server, "{{ cod }}").run("run --record").exits(2).says("did you mean \"code\"?");
    with_template(&server, "Hello").run("run --record").exits(2).says("never shows the code");
    with_template(&server, "{{ code }}\n{% if %}")
        .run("run --record")
        .exits(2)
        .says("mine.txt:2: syntax error");
    assert_eq!(server.count(), 0);
}

#[test]
fn template_syntax_in_a_source_stays_text() {
    let server = Server::oracle();
    let project = with_template(&server, "{{ code }}");
    project.write("cases.csv", "code,vulnerable\n<b>{{ cwe }}{% raw %}&,1\n");
    project.ok("run --record");
    assert_eq!(prompt(&server.requests()[0]), "<b>{{ cwe }}{% raw %}&");
}
