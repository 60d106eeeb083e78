//! Checks the blind view on real checkouts of the OWASP Benchmark, and prints the figures in
//! `docs/evidence.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::{env, fs};

use super::tests::apply;
use super::*;
use crate::case::Example;

/// Phrases from the comments of the Java templates that end in a constant.
const PHRASES: &str = "assigns constant to bar|get safe value back out|get the last 'safe' value\
                       |which is safe|whole flow is 'safe'";

/// The algorithms, queries and commands that decide labels, each up to the end of its line.
const DECISIVE: &str = concat!(
    r#"(?:Cipher|Digest|Random|Generator)\.getInstance\(\s*"[^\n]*|getProperty\("[^\n]*"#,
    r#"|hashlib\.[^\n]*|(?:SELECT|INSERT|\{call|/Employees|\(&\(object|"echo|"ping|"ls)[^\n]*"#,
    r"|setSecure\(\w+|secure=\w+|shell=\w+|yaml\.\w+|\.esapi\b|\.encodeFor\w+|escape\w*\("
);

/// A word is listed where it alone scores this much in a category, and chance does not explain it.
const MIN_SCORE: f64 = 0.25;
const MIN_Z: f64 = 3.0;

/// The raw cases, and the same cases blind and with context.
fn load(variable: &str, labels: &str, folder: &str, language: &str) -> [Vec<Example>; 2] {
    let root = PathBuf::from(env::var_os(variable).expect(variable));
    let labels = fs::read_to_string(root.join(labels)).unwrap();
    let read = |line: &str| {
        let row: Vec<&str> = line.split(',').collect();
        let file = format!("{folder}/{}.{}", row[0], language.replace("python", "py"));
        Example {
            id: row[0].into(),
            category: row[1].into(),
            vulnerable: row[2] == "true",
            language: Some(language.into()),
            source: fs::read_to_string(root.join(&file)).unwrap().replace("\r\n", "\n"),
            file: Some(file),
            ..Example::default()
        }
    };
    let mut raw: Vec<Example> = labels.lines().skip(1).map(read).collect();
    let warnings = apply(&mut raw, View::Raw, false, &root).unwrap();
    assert!(warnings[0].contains(&format!("in {} cases", raw.len())));
    let mut blind = raw.clone();
    assert_eq!(apply(&mut blind, View::Blind, true, &root).unwrap(), [""; 0]);
    [raw, blind]
}

fn assert_blind_and_intact(raw: &[Example], blind: &[Example], grammar: Grammar) {
    let telltale = pattern(concat!(
        r"(?i)benchmark|testcode|test ?case|safe(?:[^_(]|_v)|insecure|injection|happen",
        r"|secure flag|cmdi|sqli\b|ldapi|xpathi|pathtraver|weakrand|trustbound|securecookie"
    ));
    let decisive = pattern(DECISIVE);
    let decisive_in = |code: &str| -> Vec<String> {
        decisive.find_iter(code).map(|found| found.as_str().to_owned()).collect()
    };
    raw.par_iter().zip(blind).for_each(|(raw, blind)| {
        let id = &raw.id;
        let prompt = [&*blind.source, &blind.context].concat().replace("markupsafe", "");
        assert_eq!(telltale.find(&prompt).map(|found| found.as_str()), None, "{id}");
        assert!(!prompt.contains("OWASP"), "{id}");
        assert!(!prompt.contains(&id["BenchmarkTest".len()..]), "{id}");
        assert!(!prompt.contains(&format!("/{}-", raw.category)), "{id}");
        assert!(!grammar.parse(&blind.source).unwrap().root_node().has_error(), "{id}");
        let code = strip(&raw.source, grammar);
        assert_eq!(decisive_in(&code), decisive_in(&blind.source), "{id}");
    });
}

fn by_category(cases: &[Example]) -> BTreeMap<&str, Vec<&Example>> {
    let mut categories = BTreeMap::<_, Vec<_>>::new();
    for case in cases {
        categories.entry(case.category.as_str()).or_default().push(case);
    }
    categories
}

/// The OWASP score of calling a case safe when it has one of the [`PHRASES`].
fn phrase_score(cases: &[Example]) -> f64 {
    let phrases = pattern(PHRASES);
    let flagged = |cases: &[&Example], vulnerable: bool| {
        let cases = cases.iter().filter(|case| case.vulnerable == vulnerable);
        let hits = cases.clone().filter(|case| !phrases.is_match(&case.source));
        hits.count() as f64 / cases.count() as f64
    };
    let categories = by_category(cases);
    let scores = categories.values().map(|cases| flagged(cases, true) - flagged(cases, false));
    scores.sum::<f64>() / categories.len() as f64
}

/// Prints the words that predict the label within a category, and returns them all.
fn predictors(cases: &[Example]) -> String {
    let word = pattern(r"[A-Za-z_]\w*");
    let mut all = BTreeSet::new();
    for (category, cases) in by_category(cases) {
        let mut counts = BTreeMap::<&str, [f64; 2]>::new();
        let mut totals = [0.0; 2];
        for case in cases {
            let label = usize::from(case.vulnerable);
            totals[label] += 1.0;
            let words: BTreeSet<_> = word.find_iter(&case.source).map(|w| w.as_str()).collect();
            words.into_iter().for_each(|word| counts.entry(word).or_default()[label] += 1.0);
        }
        print!("{category}:");
        for (word, [safe, vulnerable]) in counts {
            let score = vulnerable / totals[1] - safe / totals[0];
            let share = (safe + vulnerable) / (totals[0] + totals[1]);
            let error = (share * (1.0 - share) * (1.0 / totals[0] + 1.0 / totals[1])).sqrt();
            if score.abs() >= MIN_SCORE && score.abs() >= MIN_Z * error {
                print!(" {word} {score:+.2}");
                all.insert(word);
            }
        }
        println!();
    }
    Vec::from_iter(all).join(" ")
}

fn assert_context(cases: &[Example], uses: &str, shows: &str) {
    let users: Vec<&Example> = cases.iter().filter(|case| case.source.contains(uses)).collect();
    assert!(!users.is_empty() && users.iter().all(|case| case.context.contains(shows)), "{uses}");
}

#[test]
#[ignore = "needs VULNEVAL_OWASP_JAVA"]
fn owasp_java_is_blind() {
    let folder = "src/main/java/org/owasp/benchmark/testcode";
    let [raw, blind] = load("VULNEVAL_OWASP_JAVA", "expectedresults-1.2.csv", folder, "java");
    assert_blind_and_intact(&raw, &blind, Grammar::Java);
    let cutters = blind.iter().filter(|case| case.source.contains(r#""PortalHandler".length()"#));
    assert_eq!(cutters.count(), 493);

    assert_context(&blind, "getTheValue", "getTheValue(String p) {\n        return \"bar\";");
    assert_context(&blind, "hashAlg1", "--- portal.properties ---\nhashAlg1=MD5\n");
    assert_context(&blind, "cryptoAlg2", "--- portal.properties ---\ncryptoAlg2=AES/CCM/");
    assert_context(&blind, "Utils.getCipher", "RSA/ECB/OAEP");
    assert_context(&blind, "getScriptCommandString", "eval $FOO");
    assert_context(&blind, "createThing", "thing=Thing2");

    let scores = [&raw, &blind].map(|cases| format!("{:.2}", phrase_score(cases)));
    assert_eq!(scores, ["0.54", "0.00"]);
    assert_eq!(
        predictors(&blind),
        "AES AlgorithmParameterSpec ArrayList CBC DES DESede GCM GCMParameterSpec \
         InvalidAlgorithmParameterException IvParameterSpec List NOPADDING \
         NoSuchAlgorithmException PKCS5Padding Random SHA SHA1 SHA1PRNG SHA5 SHA512 SecureRandom \
         SunJCE System add catch cryptoAlg1 e false generateSeed get getInstance hashAlg1 hashAlg2 \
         iv length org out paramSpec random remove sample security spec throw try util valuesList"
    );
}

#[test]
#[ignore = "needs VULNEVAL_OWASP_PYTHON"]
fn owasp_python_is_blind() {
    let [raw, blind] =
        load("VULNEVAL_OWASP_PYTHON", "expectedresults-0.1.csv", "testcode", "python");
    assert_blind_and_intact(&raw, &blind, Grammar::Python);
    assert!(blind.iter().all(|case| case.source.contains("route('/portal/pages/PortalHandler")));

    assert_context(&blind, "get_value", "def get_value(self, name: str):\n\t\treturn \"bar\"");
    assert_context(&blind, "escape_for_html(", "def escape_for_html");
    assert_context(&blind, "createThing", "class Thing2:\n\tdef doSomething");
    assert_eq!(
        predictors(&blind),
        "False Request SystemRandom com ended endswith except google headers https in md5 netloc \
         not or parse random safe_load sample scheme secrets sha1 sha384 sha512 startswith str try \
         url urllib urlparse yourPortalHandler00000"
    );
}
