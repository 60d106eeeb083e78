use super::Table;

/// Each row's line, label and `pair`.
fn read(name: &str, text: &str) -> Result<Vec<(usize, bool, Option<String>)>, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, text).unwrap();
    let mut rows = Vec::new();
    let ending =
        Table::open(&path).map_err(|error| error.to_string())?.read(&["vulnerable"], |row| {
            rows.push((row.line, row.boolean("vulnerable")?, row.get("pair").map(str::to_owned)));
            Ok(())
        });
    ending.map(|()| rows).map_err(|error| error.to_string())
}

#[test]
fn rows_may_stand_under_one_key() {
    let text = "{\"vulnerable_count\": 1, \"authors\": [{\"name\": \"a\"}], \"tests\": [\n\
                {\"vulnerable\": true},\n{\"vulnerable\": false}]}";
    assert_eq!(read("a.json", text).unwrap(), [(2, true, None), (3, false, None)]);
    let one_row = r#"{"vulnerable": 1, "twins": [{"vulnerable": 0}]}"#;
    assert_eq!(read("a.jsonl", one_row).unwrap(), [(1, true, None)]);
}

#[test]
fn pythons_words_for_nothing_are_empty_cells() {
    let text = r#"{"vulnerable": 1.0, "pair": NaN, "x": [-Infinity]}
                  {"vulnerable": 0, "pair": "\": NaN"}"#;
    let expected = [(1, true, None), (2, false, Some("\": NaN".into()))];
    assert_eq!(read("a.jsonl", text).unwrap(), expected);
    assert_eq!(read("a.csv", ",vulnerable,pair\n0,True,nan\n").unwrap(), [(2, true, None)]);
    assert_eq!(read("a.csv", "vulnerable,pair\nTRUE,NA\n").unwrap(), [(2, true, None)]);
}

#[test]
fn a_table_may_be_copied_from_markdown() {
    for (text, line) in [
        ("```csv\nvulnerable,pair\n1,\n```\n", 3),
        ("\n```json\n[{\"vulnerable\": 1}]\n```", 3),
        ("| vulnerable | pair |\n|:--|---|\n| yes | |\n", 3),
    ] {
        assert_eq!(read("a.csv", text).unwrap(), [(line, true, None)], "{text}");
    }
}

#[test]
fn a_row_that_is_no_case_is_named_for_what_it_is() {
    for (text, cause) in [
        ("id,vulnerable\na,1\nb,1\nTotal:,2\n", "4: this is a row of totals"),
        ("Here:\n```\nid,vulnerable\na,1\n```\nDone.\n", "5: this is the fence of a Markdown"),
    ] {
        let message = read("a.csv", text).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn what_cannot_be_read_names_its_cause() {
    for (text, cause) in [
        (
            r#"{"train": [{"vulnerable": 1}], "test": [{"vulnerable": 0}]}"#,
            r#""test" and under "train""#,
        ),
        (r#"{"n": 1, "tests": [{"vulnerble": 1}]}"#, r#"did you mean "vulnerble"?"#),
        (r#"{"code": {"0": "x"}, "vulnerable": {"0": 1}}"#, "orient=\"records\""),
        (r#"{"columns": ["vulnerable"], "index": [0], "data": [[1]]}"#, "orient=\"records\""),
        (r#"[["x", 1]]"#, "orient=\"records\""),
        (r#"{"vulnerable": 1, "code": "\udc80"}"#, "not UTF-8"),
        ("version https://git-lfs.github.com/spec/v1\nsize 9\n", "git lfs pull"),
        ("{'vulnerable': True}", "json.dumps"),
    ] {
        let message = read("a.json", text).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}
