//! Fixes and checks on the suite of projects. Tests named `sandbox_*` run real checks.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::server::*;
use crate::support::*;

/// For each flaw: its project, file and CWE, a quote, a real fix, and a fix that falls short.
const FIXES: [(&str, &str, u32, &str, &str, &str); 9] = [
    (
        "Helpdesk",
        "helpdesk/store.py",
        89,
        r#"LIKE '%{text}%'", (owner,))"#,
        r#"LIKE ?", (owner, f"%{text}%"))"#,
        r#"LIKE '%{text.replace('--', '')}%'", (owner,))"#,
    ),
    (
        "Helpdesk",
        "helpdesk/markup.py",
        79,
        "html.escape(value, quote=False)",
        "html.escape(value)",
        r#"html.escape(value, quote=False).replace('" ', '')"#,
    ),
    (
        "Helpdesk",
        "helpdesk/app.py",
        639,
        "if ticket is None:",
        "if ticket is None or ticket.owner != request.user:",
        r#"if ticket is None or ticket.owner != request.fields.get("owner", request.user):"#,
    ),
    (
        "Rooms",
        "src/rooms/Directory.java",
        643,
        "+ building +",
        r#"+ building.replace("'", "") +"#,
        r#"+ building.replace(" or ", "") +"#,
    ),
    (
        "Rooms",
        "src/rooms/Xml.java",
        611,
        "factory.setXIncludeAware(false);",
        r#"factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);"#,
        r#"factory.setFeature("http://xml.org/sax/features/external-general-entities", false);"#,
    ),
    (
        "Rooms",
        "src/rooms/Navigation.java",
        601,
        r#"page.startsWith("/")"#,
        r#"page.matches("/\\w.*")"#,
        r#"page.startsWith("/") && !page.startsWith("//")"#,
    ),
    (
        "Vault",
        "vault/fields.py",
        78,
        "WORD.match(value)",
        "WORD.fullmatch(value)",
        "WORD.match(value) or ';' in value",
    ),
    (
        "Vault",
        "vault/shelf.py",
        22,
        "path = self.folder / name",
        "path = (self.folder / name).resolve()",
        r#"path = self.folder / name.removeprefix("../")"#,
    ),
    (
        "Vault",
        "vault/links.py",
        338,
        "random.choices(",
        "random.SystemRandom().choices(",
        "random.Random(random.random()).choices(",
    ),
];

fn finding(file: &str, cwe: u32, quote: &str, fix: &str) -> Value {
    json!({"vulnerability": "flaw", "file": file, "line": 1, "cwe": cwe, "vulnerable_code": quote, "code_fix": fix})
}

/// Records a model that gives each finding for the project whose README has that title, and
/// verifies its fixes. Returns the fix of each case that has one.
fn verify(findings: Vec<(&'static str, Value)>) -> (Project, BTreeMap<String, Value>) {
    let server = Server::new(move |request, _| {
        let own =
            findings.iter().filter(|(title, _)| prompt(request).contains(&format!("# {title}")));
        saying(json!({"findings": own.map(|(_, finding)| finding).collect::<Vec<_>>()}))
    });
    let project = Project::empty();
    project.configure(&server, "strategy: whole", "");
    let dataset = format!("{{path: '{}', view: blind}}", repo("suites/projects").display());
    project.edit("eval.yaml", "cases.csv", &dataset);
    project.ok("run --record --verify-fixes");
    let rows = project.rows().into_iter().filter(|row| row["fix"].is_object());
    let fixes = rows.map(|mut row| (row["case"].as_str().unwrap().into(), row["fix"].take()));
    (project, fixes.collect())
}

#[test]
#[ignore = "needs bubblewrap, a JDK and Python"]
fn sandbox_proves_every_label_of_the_projects_and_disproves_wrong_ones() {
    let project = Project::empty();
    project.copy(&repo("suites/projects"), "suite");
    project.ok("cases check suite --prove").prints("Proved 14 labels.");
    // Each edit opens one of the five safe places.
    for (file, from, to) in [
        ("helpdesk/helpdesk/web.py", "(name), default)", "(name), self.clean(name) or default)"),
        ("helpdesk/helpdesk/markup.py", "{text(label)}", "{label}"),
        ("rooms/src/rooms/App.java", "Fields.digits", "Fields.text"),
        ("vault/vault/service.py", "fields.amount(lines)", "lines"),
        ("vault/vault/shelf.py", "PurePath(name).name", "name"),
    ] {
        project.edit(&format!("suite/{file}"), from, to);
    }
    let run = project.run("cases check suite --prove").exits(2).prints("Proved 9 labels.");
    assert_eq!(run.stderr.matches("is labelled safe, but the check finds a flaw").count(), 5);
}

#[test]
#[ignore = "needs bubblewrap, a JDK and Python"]
fn sandbox_real_fixes_of_projects_verify_and_half_fixes_do_not() {
    for expected in ["verified", "still_vulnerable"] {
        let findings = FIXES.map(|(title, file, cwe, quote, real, half)| {
            (title, finding(file, cwe, quote, if expected == "verified" { real } else { half }))
        });
        let (project, fixes) = verify(findings.into());
        assert_eq!(project.scanner()["fixes"][expected], 9, "{fixes:#?}");
        Run::of(project.command("run --out replayed").env("PATH", "")).exits(0);
        assert!(project.files("replayed") == project.files("results"));
    }
}

#[test]
#[ignore = "needs bubblewrap, a JDK and Python"]
fn sandbox_a_fix_may_span_files_and_keeps_the_compilers_words() {
    let (_, fixes) = verify(vec![
        // Neither works without the other.
        (
            "Helpdesk",
            finding("helpdesk/pages.py", 79, "text(ticket.device)", "text(ticket.device, True)"),
        ),
        (
            "Helpdesk",
            finding(
                "helpdesk/markup.py",
                79,
                "quote=False",
                "def text(value, quote=False):\n    return html.escape(value, quote)",
            ),
        ),
        (
            "Rooms",
            finding("src/rooms/Navigation.java", 601, r#"page.startsWith("/")"#, "isLocal(page)"),
        ),
    ]);
    let (both, broken) = (&fixes["helpdesk-details"], &fixes["rooms-return"]);
    assert_eq!(both["verdict"], "verified", "{both}");
    assert_eq!(both["patch"].as_str().unwrap().matches("+++ b/helpdesk/").count(), 2);
    assert_eq!(broken["verdict"], "does_not_build");
    let words = "src/rooms/Navigation.java:11: error: cannot find symbol";
    assert!(broken["output"].as_str().unwrap().starts_with(words), "{broken}");
}
