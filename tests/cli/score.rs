//! `vulneval score` on our own files, the notebook's and OWASP scorecards.

use serde_json::json;

use crate::server::*;
use crate::support::*;

const GPT_4: &str = "notebook/results-gpt-4-temp-0-July23-2023.csv";
const GPT_35: &str = "notebook/results-gpt-3.5-turbo-temp-0-July23-2023.csv";
const NOTEBOOK_HEADER: &str = "vulnerability_found,vulnerability_type_matches,metadata_vulnerability_exists,expected_vuln_type,vulnerability found,vulnerability,vulnerable code,code fix,comment\n";

fn data(path: &str) -> String {
    outside("VULNEVAL_DATA", path)
}

pub fn column(path: &str, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_path(path).unwrap();
    let index = reader.headers().unwrap().iter().position(|header| header == name).unwrap();
    reader.records().map(|record| record.unwrap()[index].to_owned()).collect()
}

#[test]
fn our_own_files_rescore_to_the_same_figures_with_text_intact() {
    let server = Server::new(|request, _| {
        let mut answer = verdict(&prompt(request));
        let other = json!({"vulnerability": "=cmd|' /C calc'!A0", "cwe": 22, "comment": "'@x", "code_fix": " -1"});
        answer["findings"].as_array_mut().unwrap().insert(0, other);
        if prompt(request).contains("(3)") { saying("+no verdict") } else { saying(answer) }
    });
    let project = Project::asking(&server, 8);
    project.ok("run --record");
    let csv = project.read("results/results.csv");
    assert!(
        csv.contains(",'=cmd|' /C calc'!A0,,' -1,''@x,") && csv.contains(",'+no verdict,"),
        "{csv}"
    );
    assert_eq!(project.rows()[1]["vulnerability"], "=cmd|' /C calc'!A0");
    assert_eq!(project.rows()[0]["vulnerability"], "SQL injection");

    let before = project.files("results");
    for file in ["results.csv", "results.jsonl"] {
        let scanner =
            project.ok(&format!("score results/{file} --json --out again")).json()["scanners"][0]
                .take();
        for field in ["status", "any", "typed", "exact", "fuzzy_type_matches"] {
            let [again, first] = [&scanner, &project.scanner()].map(|s| without_cost(&s[field]));
            assert_eq!(again, first, "{file} {field}");
        }
        assert!(project.read("again/results.csv").contains("''@x"));
    }
    assert_eq!(project.read("again/results.jsonl"), before["results.jsonl"]);
    project.ok("score results/results.csv").says("results/rescored");
    assert!(before.iter().all(|(name, text)| project.read(&format!("results/{name}")) == *text));
}

#[test]
fn two_runs_of_one_model_are_compared() {
    let server =
        Server::new(|request, n| if n < 20 { saying(verdict("")) } else { right_answer(request) });
    let project = Project::asking(&server, 20);
    project.ok("run --record --out old");
    project.configure(&server, "revision: 2", "");
    project.ok("run --record --out new");
    let comparison =
        project.ok("score old/results.jsonl new/results.jsonl --json").json()["comparisons"][0]
            .take();
    assert_eq!([&comparison["a"], &comparison["b"]], ["old/m", "new/m"]);
    assert_eq!([&comparison["only_a"], &comparison["only_b"]], [0, 10]);
    assert_near(&comparison["p"], 2.0 / 1024.0, 1e-12);

    project.configure(&server, "", "results: [{name: best, path: new/results.jsonl}]\nexpect: [{scanner: m, not_worse_than: best}]");
    project.run("run").exits(4);
    project.edit("old/results.csv", "c0000,1,answered,True", "c0000,1,answered,False");
    project
        .run("score new/results.csv old/results.csv")
        .exits(2)
        .says("old/results.csv:2: case \"c0000\" is safe sqli here");
}

#[test]
fn the_notebooks_fuzzy_column_is_recomputed() {
    let project = Project::empty();
    project.write("a.csv", format!("{NOTEBOOK_HEADER}True,False,True,xss,Yes,Stored XSS,,,\nTrue,True,False,sqli,Yes,SQL Injection,,,\n"));
    project.ok("score a.csv");
    assert_eq!(
        project.rows().iter().map(|row| &row["vulnerability_type_matches"]).collect::<Vec<_>>(),
        [true, false]
    );
    assert_eq!(matrix(&project.scanner()["typed"]), [1, 0, 1, 0]);
}

#[test]
fn notebook_rows_are_not_matched_to_cases_that_they_may_not_be() {
    let project = Project::with_cases(3);
    let rows = ["True,False,True,sqli,Yes,x,,,\n", "False,False,False,sqli,No,None,,,\n"];
    project.write("head.csv", format!("{NOTEBOOK_HEADER}{}{}", rows[0], rows[1]));
    project.write("sorted.csv", format!("{NOTEBOOK_HEADER}{}{}", rows[1], rows[0]));
    project.run("score head.csv sorted.csv").exits(2).says("sorted or cut");
    project
        .run("score sorted.csv --labels cases.csv")
        .exits(2)
        .says("sorted.csv:2:")
        .says("sorted or cut");
    project.run("score head.csv --labels cases.csv").exits(3);
    assert_eq!(
        project.rows().iter().map(|row| &row["status"]).collect::<Vec<_>>(),
        ["answered", "answered", "missing"]
    );
}

#[test]
fn a_file_of_no_known_kind_names_what_it_lacks() {
    let project = Project::empty();
    project.write(
        "a.csv",
        NOTEBOOK_HEADER.replace("expected_vuln_type", "expected_type")
            + "True,True,True,xss,Yes,a,b,c,d\n",
    );
    project.run("score a.csv").exits(2).says("a.csv:1: there is no column \"expected_vuln_type\"");
    project.run("score b.csv").exits(2).says("b.csv does not exist");
}

#[test]
#[ignore = "needs VULNEVAL_DATA"]
fn shared_data_notebook_runs_give_the_reference_values() {
    let project = Project::empty();
    let summary = project.ok(&format!("score '{}' '{}' --json", data(GPT_4), data(GPT_35))).json();
    let expected = [
        (
            GPT_4,
            [1415, 150, 1175, 0],
            967,
            [0.5712, 0.7066, 0.2487],
            0.08081,
            [0.99729, 1.0, 0.86860, 0.90275],
        ),
        (
            GPT_35,
            [1195, 189, 1136, 220],
            1132,
            [0.5051, 0.6380, -0.0180],
            -0.00595,
            [0.82471, 0.86247, 0.83749, 0.87516],
        ),
    ];
    for (scanner, (file, counts, fuzzy, rates, owasp, ends)) in
        summary["scanners"].as_array().unwrap().iter().zip(expected)
    {
        let any = &scanner["any"];
        assert_eq!((matrix(any), &scanner["fuzzy_type_matches"]), (counts, &json!(fuzzy)));
        ["accuracy", "f1", "mcc"]
            .iter()
            .zip(rates)
            .for_each(|(name, rate)| assert_near(&any[name], rate, 5e-5));
        assert_near(&any["owasp_score"], owasp, 5e-6);
        let found = [&any["tpr_ci"][0], &any["tpr_ci"][1], &any["fpr_ci"][0], &any["fpr_ci"][1]];
        found.into_iter().zip(ends).for_each(|(found, end)| assert_near(found, end, 5e-6));

        project.ok(&format!("score '{}' --out one", data(file)));
        let ours = project.path("one/results.csv");
        let name = "vulnerability_type_matches";
        assert_eq!(column(ours.to_str().unwrap(), name), column(&data(file), name));
    }
    let always = &summary["baselines"][0]["any"];
    assert_eq!(matrix(always), [1415, 0, 1325, 0]);
    assert_near(&always["f1"], 0.6811, 5e-5);
    let comparison =
        summary["comparisons"].as_array().unwrap().iter().find(|c| c["rule"] == "any").unwrap();
    assert_eq!([&comparison["only_a"], &comparison["only_b"]], [359, 178]);
    assert_near(&comparison["p"], 4.428e-15, 5e-19);
}

#[test]
#[ignore = "needs VULNEVAL_DATA"]
fn shared_data_scorecards_give_the_official_scores() {
    for (tool, counts, score) in [
        ("FBwFindSecBugs", [1370, 622, 703, 45], 0.3910),
        ("FindBugs", [150, 1194, 131, 1265], -0.0007),
        ("PMD", [0, 1325, 0, 1415], 0.0),
    ] {
        let card = data(&format!("owasp-java/scorecards/Benchmark_v1.2_Scorecard_for_{tool}.csv"));
        let summary =
            Project::empty().ok(&format!("score '{card}' '{}' --json", data(GPT_4))).json();
        let scanner = &summary["scanners"][0];
        assert_eq!((&scanner["name"], matrix(&scanner["exact"])), (&json!(tool), counts));
        assert_near(&scanner["exact"]["owasp_score"], score, 5e-5);
        assert_eq!(summary["comparisons"][0]["cases"], 2740);
    }
}

#[test]
#[ignore = "needs VULNEVAL_DATA"]
fn shared_data_bandit_gives_the_reference_values() {
    let project = Project::empty();
    let score = |labels| {
        project.run(&format!(
            "score '{}' --labels '{}'",
            data("owasp-python/BenchmarkPython-Bandit.sarif"),
            data(labels)
        ))
    };
    score("owasp-python/expectedresults-0.1.csv").exits(0);
    for (rule, counts, owasp) in [
        ("any", [223, 615, 171, 234], 0.14515),
        ("exact", [114, 739, 47, 343], 0.07647),
        ("typed", [190, 739, 47, 267], 0.14789),
    ] {
        assert_eq!(matrix(&project.scanner()[rule]), counts);
        assert_near(&project.scanner()[rule]["owasp_score"], owasp, 5e-6);
    }
    // The Java cases have the same ids.
    score("owasp-java/expectedresults-1.2.csv").exits(2).says("matches no case");
}
