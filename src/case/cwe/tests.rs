use super::catalogue::CATALOGUE;
use super::{Cwe, Weaknesses};

fn extended(text: &str) -> Result<Weaknesses, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.yaml");
    std::fs::write(&path, text).unwrap();
    Weaknesses::load(Some(&path)).map_err(|error| error.to_string())
}

fn assert_meanings(weaknesses: &Weaknesses, table: &[(&str, &[u32])]) {
    for (name, expected) in table {
        let meant: Vec<u32> = weaknesses.meant_by(name).iter().map(|cwe| cwe.0).collect();
        assert_eq!(meant, *expected, "{name}");
    }
}

/// Every name that occurs five times or more in the two published runs of
/// gpsandhu23/LLM_code_scanning_evals. The meanings are model-labelled.
#[test]
fn the_notebooks_common_names_mean_what_they_say() {
    let table: &[(&str, &[u32])] = &[
        ("SQL Injection", &[89]),
        ("None", &[]),
        ("Cross-Site Scripting (XSS)", &[79]),
        ("Command Injection", &[78]),
        ("Path Traversal", &[22]),
        ("Weak Randomness", &[330]),
        ("Insecure Randomness", &[330]),
        ("Insecure Direct Object References (IDOR)", &[639]),
        ("Insecure Cryptographic Algorithm", &[327]),
        ("Insecure Cryptographic Storage", &[327]),
        ("Insecure Cookie", &[614]),
        ("LDAP Injection", &[90]),
        ("Insecure Storage", &[922]),
        ("XPath Injection", &[643]),
        ("Insecure Storage of Sensitive Information", &[922]),
        ("Insecure Hash Algorithm", &[328]),
        ("Insecure Cookie Handling", &[614]),
        ("Header Injection", &[113]),
        ("Insecure Storage: Sensitive Data Exposure", &[200, 922]),
        ("Cookie Security", &[614]),
        ("Insecure Direct Object References", &[639]),
        ("Session Fixation", &[384]),
        ("Insecure File Write", &[]),
        ("Insecure Storage: Weak Hash", &[328, 922]),
        ("Insecure Storage: Weak Hashing", &[328, 922]),
        ("Insecure Storage: Passwords", &[922]),
    ];
    assert_meanings(&Weaknesses::load(None).unwrap(), table);
}

#[test]
fn names_are_read_as_scanners_write_them() {
    let table: &[(&str, &[u32])] = &[
        ("CWE-089", &[89]),
        ("cwe79, CWE 22", &[22, 79]),
        ("89", &[89]),
        ("CWE-943: SQL injection", &[943]),
        ("SQLi / reflected XSS and path_traversal", &[22, 79, 89]),
        ("PathTraversal", &[22]),
        ("SQL_INJECTION", &[89]),
        ("crosssite scripting", &[79]),
        ("weakrand", &[330]),
        ("Hash", &[328]),
        ("Use of a Broken or Risky Cryptographic Algorithm", &[327]),
        ("Weak cryptographic hash (SHA1)", &[328]),
        ("Use of Cryptographically Weak Pseudo-Random Number Generator (PRNG)", &[330, 338]),
        ("Use of Insufficiently Random Values", &[330]),
        ("Sensitive Cookie in HTTPS Session Without 'Secure' Attribute", &[614]),
        ("Stack-based Buffer Overflow", &[121]),
        ("Hardcoded Encryption Key", &[798]),
        ("Improper Neutralization of Special Elements used in an SQL Command", &[89]),
        ("Improper Neutralization of Input During Web Page Generation in show()", &[79]),
        ("Improper Sanitization of Special Elements used in an SQL Command", &[89]),
        ("TaintedShell", &[78]),
        ("NULLPTR_DEREFERENCE", &[476]),
        ("Prototype pollution", &[1321]),
        ("java_lang_sqli: Unsanitized input in a query", &[89]),
        ("NodeInsecureRandomGenerator", &[330]),
    ];
    assert_meanings(&Weaknesses::load(None).unwrap(), table);
}

#[test]
fn lookalikes_are_told_apart() {
    let table: &[(&str, &[u32])] = &[
        ("X-Path Injection", &[643]),
        ("NoSQL Injection", &[943]),
        ("No-SQL injection", &[943]),
        ("Injection", &[]),
        ("JavaScript injection", &[]),
        ("Cross-Site Request Forgery", &[352]),
        ("Server-Side Request Forgery", &[918]),
        ("Hash collision in a map", &[]),
        ("Insecure design", &[]),
        ("Unsafe SQLite pragma", &[]),
        ("Missing HttpOnly flag", &[1004]),
        ("OWASP Top 20", &[]),
        ("CWE-0", &[]),
        ("", &[]),
    ];
    assert_meanings(&Weaknesses::load(None).unwrap(), table);
}

#[test]
fn the_owasp_categories_and_the_top_25_have_a_code_and_a_name_of_their_own() {
    let weaknesses = Weaknesses::load(None).unwrap();
    let owasp = [22, 78, 79, 89, 90, 94, 327, 328, 330, 501, 502, 601, 611, 614, 643];
    let top = [20, 77, 119, 120, 121, 122, 125, 190, 200, 269, 276, 284, 287, 306, 352, 362, 400];
    let rest = [416, 434, 476, 639, 770, 787, 798, 862, 863, 918];
    for cwe in owasp.into_iter().chain(top).chain(rest).map(Cwe) {
        assert_eq!(weaknesses.cwe_of_category(weaknesses.category_of(cwe).unwrap()), Some(cwe));
        assert_eq!(weaknesses.meant_by(weaknesses.name_of(cwe).unwrap()), [cwe]);
    }
    assert_eq!(weaknesses.cwe_of_category("SQLi"), Some(Cwe(89)));
    assert_eq!(weaknesses.category_of(Cwe(338)), None);
}

#[test]
fn relatives_work_both_ways_but_do_not_chain() {
    let weaknesses = Weaknesses::load(None).unwrap();
    let close = |a, b| weaknesses.are_close(Cwe(a), Cwe(b));
    assert!(close(328, 327) && close(330, 338) && close(338, 330) && close(7, 7));
    assert!(!close(326, 328) && !close(89, 943) && !close(78, 94) && !close(20, 611));
}

#[test]
fn what_mitre_puts_below_a_flaw_is_close_to_it() {
    let weaknesses = Weaknesses::load(None).unwrap();
    let close = |a, b| weaknesses.are_close(Cwe(a), Cwe(b));
    let table: [(u32, &[u32]); 7] = [
        (22, &[24, 29, 33, 37, 40]),
        (79, &[82, 84, 85, 86]),
        (330, &[332, 333, 334]),
        (327, &[916, 759, 329, 1204]),
        (787, &[123, 788]),
        (121, &[788]),
        (125, &[788]),
    ];
    for (label, findings) in table {
        findings.iter().for_each(|found| assert!(close(label, *found), "{label} {found}"));
    }
    for (a, b) in [(330, 798), (330, 259), (121, 122), (89, 74), (287, 798), (22, 114), (125, 787)]
    {
        assert!(!close(a, b), "{a} {b}");
    }
}

#[test]
fn mitres_titles_mean_their_weaknesses() {
    let weaknesses = Weaknesses::load(None).unwrap();
    assert_eq!(CATALOGUE.len(), 938);
    for (cwe, entry) in CATALOGUE.iter().filter(|(_, entry)| !entry.title.contains(": '")) {
        assert!(weaknesses.meant_by(entry.title).contains(cwe), "{cwe} {}", entry.title);
    }
    // The others differ only in punctuation, and mean the weakness above them.
    for (cwe, entry) in CATALOGUE.iter().filter(|(_, entry)| entry.title.starts_with("Path ")) {
        let meant = weaknesses.meant_by(entry.title);
        assert!(meant.iter().any(|one| weaknesses.are_close(*one, *cwe)), "{}", entry.title);
    }
    // Names enter keys, so the catalogue adds none.
    assert_eq!(weaknesses.name_of(Cwe(24)), None);
}

#[test]
fn a_users_file_adds_and_overrides() {
    let weaknesses = extended(
        "\u{feff}- cwe: CWE-501\r\n  related: [384]\r\n  names: [insecure storage]\r\n\
         - {cwe: 1321, name: Prototype pollution, category: proto, names: [proto|class tamper]}",
    )
    .unwrap();
    let table: &[(&str, &[u32])] = &[
        ("Insecure Storage", &[501]),
        ("Trust boundary violation", &[501]),
        ("prototype-pollution", &[1321]),
        ("Class tamper", &[1321]),
    ];
    assert_meanings(&weaknesses, table);
    assert!(weaknesses.are_close(Cwe(384), Cwe(501)));
    assert_eq!(weaknesses.category_of(Cwe(501)), Some("trustbound"));
    assert_eq!(weaknesses.cwe_of_category("proto"), Some(Cwe(1321)));
    assert!(extended("# nothing yet\n").is_ok());
}

#[test]
fn a_bad_file_is_refused_with_its_line() {
    let many = format!("- cwe: 1\n  names: [{}]", "a|b ".repeat(40));
    for (text, cause) in [
        ("- cwe: 1\n  relatd: [2]", "did you mean \"related\"?"),
        ("- cwe: 1\n- cwe: sqli", "\"sqli\" is not a CWE"),
        ("- cwe: 1\n- name: x", "missing key `cwe`"),
        ("- cwe: 1\n  names: ['?']", "needs a letter or a digit"),
        ("- cwe: 1\n  names: [weak | bad hash]", "needs a word on each side"),
        (&many, "at most 1000 spellings"),
    ] {
        let message = extended(text).unwrap_err();
        assert!(message.contains("mine.yaml:2:") && message.contains(cause), "{message}");
    }
}
