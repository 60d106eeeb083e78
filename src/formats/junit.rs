//! JUnit XML: the report that nearly every test runner can write.

use std::collections::BTreeMap;

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

/// How each test ended, by its full name. `Err` holds what the runner says of a test that failed or
/// was skipped.
pub(crate) type Results = BTreeMap<String, Result<(), String>>;

/// Adds a report's tests to `results`. Of several with one name, all must pass.
pub(crate) fn read(xml: &str, results: &mut Results) -> Result<(), quick_xml::Error> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut suites, mut open) = (Vec::new(), None);
    loop {
        match reader.read_event()? {
            Event::Start(tag) => match (tag.name().as_ref(), &mut open) {
                ("testsuite", _) => suites.push(attribute(&tag, "name")),
                ("testcase", _) => open = Some((full_name(&suites, &tag), status(&tag))),
                (kind @ ("failure" | "error" | "skipped"), Some((_, result))) => {
                    let message = attribute(&tag, "message");
                    *result = Err(if message.is_empty() { kind.to_owned() } else { message });
                }
                _ => {}
            },
            Event::End(tag) if tag.name().as_ref() == "testsuite" => _ = suites.pop(),
            Event::End(tag) if tag.name().as_ref() == "testcase" => {
                if let Some((name, result)) = open.take()
                    && results.get(&name).is_none_or(Result::is_ok)
                {
                    results.insert(name, result);
                }
            }
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

/// Runners differ in which of these tell two tests apart, and often repeat one in another.
fn full_name(suites: &[String], test: &BytesStart<'_>) -> String {
    let mut parts = suites.to_vec();
    parts.extend(["classname", "name"].map(|name| attribute(test, name)));
    // These are the same for every test of pytest and of Node's runner.
    parts.retain(|part| !["", "pytest", "test"].contains(&part.as_str()));
    parts.dedup();
    parts.join("::")
}

/// GoogleTest and CTest mark a test that did not run in an attribute.
fn status(test: &BytesStart<'_>) -> Result<(), String> {
    let status = attribute(test, "status");
    let has_not_passed = ["notrun", "disabled", "skipped", "fail", "failed"].contains(&&*status);
    if has_not_passed { Err(status) } else { Ok(()) }
}

fn attribute(tag: &BytesStart<'_>, name: &str) -> String {
    let Ok(Some(found)) = tag.try_get_attribute(name) else { return String::new() };
    quick_xml::escape::unescape(&found.value).unwrap_or(found.value.clone()).into_owned()
}

#[test]
fn each_runners_report_is_read() {
    let xml = r#"<?xml version="1.0"?><testsuites>
        <testsuite name="pytest">
          <testcase classname="tests.a" name="x[&lt;]"/>
          <testcase classname="tests.a" name="y"><skipped/></testcase>
          <testcase classname="tests.a" name="z"><error message="teardown">…</error></testcase>
          <testcase classname="tests.a" name="z"/>
        </testsuite>
        <testsuite name="outer"><testsuite name="inner">
          <testcase classname="test" name="x"><failure message="1 != 2"><![CDATA[<testcase name="no"/>]]></failure></testcase>
        </testsuite></testsuite>
        <testsuite name="a.BTest">
          <testcase classname="a.BTest" name="x"><system-out>error</system-out></testcase>
          <testcase classname="a.BTest" name="y" status="notrun"/>
        </testsuite>
        <testcase name="cut short">"#;
    let mut results = Results::new();
    read(xml, &mut results).unwrap();
    let failures = results.iter().map(|(name, result)| (&**name, result.as_ref().err()));
    let found: Vec<_> = failures.map(|(name, why)| (name, why.map(String::as_str))).collect();
    let expected = [
        ("a.BTest::x", None),
        ("a.BTest::y", Some("notrun")),
        ("outer::inner::x", Some("1 != 2")),
        ("tests.a::x[<]", None),
        ("tests.a::y", Some("skipped")),
        ("tests.a::z", Some("teardown")),
    ];
    assert_eq!(found, expected);
}
