//! Disguises a case of the OWASP Benchmark: its name, its category, and the names and messages by
//! which the generator's templates can be told apart.
//!
//! The rules know this generator's output and are applied to no other code. None looks at a label.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{NoExpand, Regex, regex};

use super::pattern;

/// Every telltale message becomes this one. Different replacements would still tell cases apart.
const MESSAGE: &str = r#""Request ended""#;

/// Patterns and their replacements, applied in order to code without comments.
const RULES: &[(&str, &str)] = &[
    // A route keeps its number of segments, because Python cases read one by its position.
    (r"/[a-z]+-[0-9]+/BenchmarkTest", "/pages/BenchmarkTest"),
    // Cases cut the number off their name, by `"BenchmarkTest".length()` or by `[13:]`, so both
    // parts keep their length. No case has the number 0.
    (r"BenchmarkTest[0-9]{5}", "PortalHandler00000"),
    (r"BenchmarkTest", "PortalHandler"),
    (r"org\s*\.owasp\s*\.benchmark", "com.example.portal"),
    (r"benchmark", "portal"),
    (r"Benchmark", "Portal"),
    (r"\.testcode\b", ".web"),
    (r"testCaseNumber", "handlerId"),
    // Messages that name the category or the verdict. The line breaks before a message go too,
    // since they show how long it was.
    (
        r#"\s*\.println\(\s*"(?:Problem executing |(?:Weak Randomness|Randomness|Crypto|Hash) Test )[^"]*""#,
        r#".println("Request ended""#,
    ),
    (r#""Problem executing [^"]*""#, MESSAGE),
    (r#""(?:Employee ID|Eval argument|Exec argument) must [^"]*"|"Invalid Path\.""#, MESSAGE),
    (r"'File name must not \w+ \\'\.\./\\''|'(?:Invalid|Error parsing) URL\.'", MESSAGE),
    (r"'The value of the \w+ parameter is now in a custom header\.'", MESSAGE),
    (r#"'Unpickling failed!'|"There was an error loading the configuration""#, MESSAGE),
    (r" and secure flag set to:? (?:true|false)", ""),
    (r"remembered with cookie:'", "remembered with cookie: '"),
    // Two statements that only some `weakrand` templates have, and that have no part in the label.
    (r"\n *rememberMe\.setDomain\([^;]*;", ""),
    (
        r#" finally \{\s*response\.getWriter\(\)\.println\("Request ended"\);\s*\}"#,
        "\n        response.getWriter().println(\"Request ended\");",
    ),
    // The user's name tells which random number generator a case has, even without its `Safe`.
    (r#"\buser = "[A-Z]\w*""#, r#"user = "Alex""#),
    (r"\buser = f'[A-Z]\w*", "user = f'Alex"),
    // Filler constants. Safe and unsafe templates use different ones.
    (
        concat!(
            r#"["'](?:This should never happen|This_should_always_happen|Ifnot case passed"#,
            r#"|bob\\?'s your uncle|bob|bobs_your_uncle|barbarians_at_the_gate|SomeOKString"#,
            r#"|safe!?|moresafe|no pickles to be seen here)["']"#
        ),
        r#""sample""#,
    ),
    // Python cases branch on finding this word in one of the constants above.
    (r"'should'", r#""sample""#),
    // The unsafe twin of this template has an empty string here, so the two now look alike.
    (r#""alsosafe""#, r#""""#),
    (r"_Value\b", "-Value"),
    (r"SafeStuff", "MoreStuff"),
    // Sample values of cookies.
    (r#""(?:anything|does_not_matter)""#, r#""whatever""#),
    (r"\+Injection\b", "+hello"),
    (r"\+safe\+", "+some+"),
    // Names that state a verdict, or that only one of two twin templates uses.
    (r"get_safe_value", "get_value"),
    (r"getInsecureOSCommandString", "getScriptCommandString"),
    (r"insecureCmd", "script"),
    (r"\bscr\b", "wrapped"),
    (r"\b(?:secureRandomGenerator|numGen|generator)\b", "random"),
    (r"\b(?:randomBytes|barray)\b", "bytes"),
    (r"\brand\b", "value"),
    (r"getNextNumber", "doSomething"),
];

pub(super) fn is_case(code: &str) -> bool {
    regex!(r"class BenchmarkTest[0-9]{5} extends HttpServlet|def BenchmarkTest[0-9]{5}_")
        .is_match(code)
}

pub(super) fn disguise(code: &str) -> String {
    static COMPILED: LazyLock<Vec<Regex>> =
        LazyLock::new(|| RULES.iter().map(|(from, _)| pattern(from)).collect());
    let mut code = code.to_owned();
    for (from, (_, to)) in COMPILED.iter().zip(RULES) {
        if let Cow::Owned(changed) = from.replace_all(&code, NoExpand(to)) {
            code = changed;
        }
    }
    code
}
