//! The layouts of datasets, as people really have them.

use serde_json::json;

use crate::server::*;
use crate::support::*;

const OWASP_LABELS: &str = "# test name, category, real vulnerability, cwe, Benchmark version: 1.2, 2016-06-1\n\
    Test00001,sqli,true,89\nTest00002,xss,false,79\n";

fn with_dataset(dataset: &str) -> Project {
    let project = Project::empty();
    project.write("eval.yaml", format!("dataset: {dataset}\nmodels: [ollama/x]\n"));
    project
}

/// The cases as a replay without recordings lists them, and the digest of labels and code.
fn loaded(project: &Project) -> (Vec<String>, String) {
    project.run("run").exits(3);
    let columns = [
        "case",
        "metadata_vulnerability_exists",
        "expected_vuln_type",
        "expected_cwe",
        "language",
        "pair",
    ];
    let describe = |row: &serde_json::Value| json!(columns.map(|column| &row[column])).to_string();
    (
        project.rows().iter().map(describe).collect(),
        project.summary()["dataset"]["digest"].to_string(),
    )
}

fn owasp_checkout(project: &Project, folder: &str) {
    project.write(&format!("{folder}/expectedresults-1.2.csv"), OWASP_LABELS);
    for number in 1..=2 {
        let source =
            format!("{folder}/src/main/java/org/owasp/benchmark/testcode/Test0000{number}.java");
        project.write(&source, format!("class Test{number} {{}}\n"));
    }
}

fn xml(category: &str, vulnerable: &str, cwe: u32) -> String {
    format!(
        "<test-metadata>\n<benchmark-version>1.2</benchmark-version>\n<category>{category}</category>\n\
         <test-number>1</test-number>\n<vulnerability>{vulnerable}</vulnerability>\n<cwe>{cwe}</cwe>\n</test-metadata>"
    )
}

#[test]
fn all_three_layouts_give_the_same_cases() {
    let owasp = with_dataset("d");
    owasp_checkout(&owasp, "d");
    owasp.write(
        "d/src/main/java/org/owasp/benchmark/testcode/Test00001.xml",
        xml("cmdi", "false", 78),
    );
    let expected = loaded(&owasp);
    assert_eq!(
        expected.0,
        [
            r#"["Test00001",true,"sqli",[89],"java",""]"#,
            r#"["Test00002",false,"xss",[79],"java",""]"#
        ]
    );

    let project = with_dataset("d");
    project.write("d/pom.xml", "<project/>");
    project.write("d/code/Test00001.java", "class Test1 {}\r\n");
    project.write("d/code/Test00002.java", "\u{feff}class Test2 {}\n");
    project.write("d/code/Test00001.xml", xml("sqli", "true", 89));
    project.write("d/code/Test00002.xml", xml("XSS", " FALSE ", 79));
    assert_eq!(loaded(&project), expected);
    project.write("d/code/Test00002.xml", xml("xss", "maybe", 79));
    project.run("run").exits(2).says("Test00002.xml:5: <vulnerability> is \"maybe\"");

    project.write("d/cases.csv", "id,file,vulnerable,cwe\nTest00002,code/Test00002.java,0,79\nTest00001,code\\Test00001.java,1,89\n");
    assert_eq!(loaded(&project), expected);
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let project = with_dataset("cases.csv");
    project.write("cases.csv", "id,code,vulnerable,cwe\na,\"f(1,\n2)\",true,89\nb,g();,false,79\n");
    let expected = loaded(&project);
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    for variant in [
        "\u{feff}id,code,vulnerable,cwe\r\na,\"f(1,\r\n2)\",TRUE,CWE-89\r\nb,g();,FALSE,cwe 079\r\n".into(),
        "sep=;\nID; Code ;VULNERABLE;CWE;;\n a ;\"f(1,\n2)\"; yes ;89.0;;\n;;;;;\n\nb;\"g();\";No;79;;".into(),
        "My cases, v2\n\n,id,code,vulnerable,cwe\n0,a,\"f(1,\n2)\",1,\"[\"\"CWE-89\"\"]\"\n1,b,g();,0,['CWE-79']\n".into(),
        utf16("\u{feff}cwe\tvulnerable\tid\tcode\n79\t0\tb\tg();\n89\t1\ta\t\"f(1,\n2)\"\n"),
        "{\"id\":\"a\",\"code\":\"f(1,\\n2)\",\"vulnerable\":true,\"cwe\":[\"CWE-89\"]}\r\n\r\n{\"ID\":\"b\",\"code\":\"g();\",\"vulnerable\":0,\"cwe\":79}".into(),
    ] {
        project.write("cases.csv", &variant);
        assert_eq!(loaded(&project), expected, "{}", String::from_utf8_lossy(&variant));
    }
}

#[test]
fn primevul_diversevul_and_devign_load_through_columns() {
    const HASH: &str = "325398293467329843298432984329843298432";
    let row = |idx: u32, target: u32, cwe: &str| {
        format!(
            r#"{{"idx": {idx}, "func": "int f{idx}() {{}}", "target": {target}, "cwe": {cwe}, "hash": {HASH}{idx}}}"#
        )
    };
    let rows = [
        row(7, 1, r#"["CWE-787", "CWE-20"]"#),
        row(10, 0, r#"["CWE-787"]"#),
        row(2, 1, "[]"),
        row(3, 0, r#"["NVD-CWE-noinfo"]"#),
    ];

    let primevul = with_dataset(
        "{path: t.jsonl, language: C, pairs: adjacent, columns: {id: idx, code: func, vulnerable: target}}",
    );
    primevul.write("t.jsonl", rows.join("\n"));
    let cases = loaded(&primevul).0;
    assert_eq!(
        cases[..2],
        [r#"["2",true,"uncategorised",[],"c","2"]"#, r#"["3",false,"uncategorised",[],"c","2"]"#]
    );
    assert!(
        cases[2].starts_with(r#"["7",true,"#) && cases[2].ends_with(r#"[787,20],"c","1"]"#),
        "{}",
        cases[2]
    );
    primevul.write("t.jsonl", rows[1..].join("\n"));
    primevul.run("run").exits(2).says("t.jsonl:3: case \"3\": `pairs: adjacent`");

    let diversevul =
        with_dataset("{path: t.json, columns: {id: hash, code: func, vulnerable: target}}");
    diversevul.write("t.json", rows.join("\n"));
    assert!(loaded(&diversevul).0.iter().any(|case| case.contains(&format!("{HASH}7"))));

    let devign = with_dataset("{path: t.json, columns: {code: func, vulnerable: target}}");
    devign.write(
        "t.json",
        "[\n {\"func\": \"a\", \"target\": 1},\n {\"func\": \"b\", \"target\": 0}\n]",
    );
    assert_eq!(loaded(&devign).0[1], r#"["2",false,"uncategorised",[],"",""]"#);
    assert_eq!(devign.scanner()["typed"], json!(null));
}

#[test]
fn each_fault_in_a_table_names_its_row() {
    let project = with_dataset("d");
    project.write("secret.py", "password");
    project.write("d/.env", "OPENAI_API_KEY=password");
    project.write("d/a.py", "pass");
    project.write("d/latin.py", b"pass\n# caf\xe9");
    project.write("d/huge.py", "#".repeat(5 << 20));
    let mut told = String::new();
    for table in [
        "",
        "file,vulnerable\n",
        "file,vulnerabel\na.py,1\n",
        "source,vulnerable\na.py,1\n",
        "file,file,vulnerable\na.py,a.py,1\n",
        "id,file,vulnerable\r\nx,a.py,1\r\n\r\nx,a.py,0\r\n",
        "code,vulnerable\n\"a\nb\",1\nc,maybe\n",
        "file,vulnerable\na.py,\n",
        "file,vulnerable,cwe\na.py,1,sqli\n",
        "code,vulnerable\nf(1,2),1\n",
        "file,vulnerable\na.py;1\n",
        "vulnerable,code\n1,\"a\n0,b\n",
        "file,vulnerable\na.py,1\nb.py,1\n",
        "file,vulnerable\n../secret.py,1\n",
        "file,vulnerable\n/etc/hostname,1\n",
        "file,vulnerable\n.env,1\n",
        "file,vulnerable,check\na.py,1,../secret.py\n",
        "file,vulnerable\nlatin.py,1\n",
        "file,vulnerable\nhuge.py,1\n",
        "{\"file\": \"a.py\", \"vulnerable\": 1}\n{\"file\": oops}\n",
    ] {
        project.write("d/cases.csv", table);
        told += &project.run("run").exits(2).stderr;
    }
    insta::assert_snapshot!(told);
}

#[cfg(unix)]
#[test]
fn a_link_does_not_lead_out_of_the_dataset() {
    let project = with_dataset("d");
    project.write("private/secret.py", "password");
    project.write("d/.env", "password");
    for (link, target) in
        [("d/folder", "../private"), ("d/file.py", "../private/secret.py"), ("d/env.py", ".env")]
    {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
    }
    for (file, cause) in
        [("folder/secret.py", "outside"), ("file.py", "outside"), ("env.py", "hidden")]
    {
        project.write("d/cases.csv", format!("file,vulnerable\n{file},1\n"));
        project.run("run").exits(2).says("cases.csv:2").says(cause);
    }
}

#[test]
fn a_git_dataset_is_fetched_once_at_its_commit() {
    let project = Project::empty();
    owasp_checkout(&project, "origin");
    let git = |arguments| project.git("origin", arguments);
    for arguments in ["init", "add .", "commit -m first"] {
        git(arguments);
    }
    let rev = git("rev-parse HEAD");
    project.edit("origin/expectedresults-1.2.csv", "true", "false");
    git("commit -am second");

    let config = |rev: &str| {
        project.write(
            "eval.yaml",
            format!("dataset: {{git: origin, rev: '{rev}'}}\nmodels: [ollama/x]"),
        )
    };
    config(&"1".repeat(40));
    project.run("run").exits(2).says("cannot fetch commit");
    config(rev.trim());
    project.run("run").exits(3).says("Fetching");
    std::fs::remove_dir_all(project.path("origin")).unwrap();
    assert!(!project.run("run").exits(3).stderr.contains("Fetching"));
    assert_eq!(project.summary()["dataset"]["vulnerable"], 1);
}

#[test]
fn scores_break_down_by_any_column() {
    let server = Server::oracle();
    let project = Project::asking(&server, 0);
    project.write("cases.csv", "code,vulnerable,Team,language\nflaw(0),1,red,py\nfine(1),0,red,java\nfine(2),1,blue,Python\n");
    project.ok("run --record --by team --by language");
    let by = &project.scanner()["any"]["by"];
    assert_eq!(matrix(&by["team"]["red"]), [1, 1, 0, 0]);
    assert_eq!(matrix(&by["language"]["python"]), [1, 0, 0, 1]);
    project.run("run --by teem").exits(2).says("did you mean \"team\"?");
}

#[test]
fn only_the_raw_view_shows_comments_to_the_model() {
    let server = Server::oracle();
    let project = Project::asking(&server, 1);
    project.edit("cases.csv", "flaw(0)", "flaw(0)  # CWE-89 here");
    project.ok("run --record");
    project.edit("eval.yaml", "cases.csv", "{path: cases.csv, view: blind}");
    project.ok("run");
    project.edit("eval.yaml", "blind", "raw");
    project.ok("run --record").says("set `view: stripped`");
    assert_eq!(
        server.requests().iter().map(|r| prompt(r).contains("CWE-89")).collect::<Vec<_>>(),
        [false, true]
    );
}
