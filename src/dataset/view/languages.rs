//! The comments of the languages that only the `stripped` view reads.
//!
//! Each language is a list of patterns, tried in order at the earliest place where one matches.
//! Most patterns only step over a string, so that nothing inside it is taken for a comment. Where
//! a rule could be wrong, it keeps too much: code that is cut would change what a label means.
//!
//! What is found here reaches cassette keys, so it is frozen once released.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::{Regex, regex};

use super::comments::{self, Cut};
use super::pattern;
use crate::code::lexer::Dialect;

/// A pattern. All but `Keep` have one group, which is the part that the rule is about.
#[derive(Clone, Copy)]
enum Rule {
    /// A string, or a comment that a compiler reads.
    Keep(&'static str),
    Comment(&'static str),
    /// The `/*` of a comment that may hold other comments.
    Nested,
    /// The word that ends a here-document, whose text starts on the next line.
    Heredoc(&'static str),
    /// A comment in a page. It stays if it holds a template's code, which runs all the same.
    PageComment(&'static str),
    /// JavaScript inside a page, or code whose comments look the same.
    Script(&'static str),
    /// A page inside a program.
    Page(&'static str),
}
use Rule::{Comment, Heredoc, Keep, Nested, Page, PageComment, Script};

const SHEBANG: Rule = Keep(r"\A#![^\n]*");
const ESCAPE: Rule = Keep(r"\\.");
const SLASHES: Rule = Comment(r"(//[^\n]*)");
const BLOCK: Rule = Comment(r"(/\*.*?\*/)");
/// Follows `BLOCK`, so that a comment that is never closed is searched to the end only once.
const UNCLOSED: Rule = Keep(r"/\*.*");
/// A `#` that starts a word, as in a shell.
const HASH: Rule = Comment(r"(?:^|[ \t;])(#[^\n]*)");
const HASH_LINE: Rule = Comment(r"^[ \t]*(#[^\n]*)");
const DOUBLE: Rule = Keep(r#""(?:\\.|[^"\\\n])*""#);
const SINGLE: Rule = Keep(r"'(?:\\.|[^'\\\n])*'");
const LONG_DOUBLE: Rule = Keep(r#""(?:\\.|[^"\\])*"?"#);
const LONG_SINGLE: Rule = Keep(r"'(?:\\.|[^'\\])*'?");
const TRIPLE: Rule = Keep(r#"""".*?(?:"{3,}|\z)|'''.*?(?:'''|\z)"#);
/// A string that may hold quotes inside `${…}`.
const DOLLAR_DOUBLE: Rule = Keep(r#""(?:\\.|\$\{[^{}\n]*\}|[^"\\\n])*""#);
const DOLLAR_SINGLE: Rule = Keep(r"'(?:\\.|\$\{[^{}\n]*\}|[^'\\\n])*'");
const SHELL_HEREDOC: Rule = Heredoc(r#"<<[-~]?[ \t]*\\?['"]?([A-Za-z_]\w*)['"]?"#);

const PAGE: &[Rule] = &[
    Keep(r"<!\[CDATA\[.*?(?:\]\]>|\z)"),
    Comment(r"(<%--.*?--%>|<%#.*?%>|\{\{--.*?--\}\}|\{\{!--.*?--\}\}|\{\{![^{}]*\}\})"),
    Comment(r"(\{#\s.*?#\}|\{% comment %\}.*?\{% endcomment %\}|@\*\s.*?\*@)"),
    Keep(r"(?:<%--|<%#|\{\{!?--|\{#\s|\{% comment %\}|@\*\s).*"),
    PageComment(r"(<!--.*?-->)"),
    Keep(r"<!--.*"),
    Script(r"(?i:<script\b[^<>]*>(.*?)(?:</script|\z))"),
    Script(r"<%[!\s](.*?)(?:%>|\z)"),
];

// Ruby and Perl share these three.
/// A slash starts a regular expression only where a value is due.
const SLASHED: Rule = Keep(r"(?:[=(,~!|&{\[]|\b(?:when|if|unless|split))[ \t]*/(?:\\.|[^/\\\n])*/");
/// A quote that opens no string: the variable `$'`, or one after a backslash.
const LONE_QUOTE: Rule = Keep(r#"\$['"`]|\\."#);
const UPPER_HEREDOC: Rule = Heredoc(r#"<<[-~]?['"]?([A-Z_]\w*)['"]?"#);

/// Each language's names and file endings, and its rules.
const LANGUAGES: &[(&str, &[Rule])] = &[
    (
        "c# cs csharp csx",
        &[
            Keep(r#""{4}.*?(?:"{4,}|\z)"#),
            TRIPLE,
            Keep(r#"@\$?"(?:""|[^"])*"?|\$"(?:\\.|\{\{|\{[^{}\n]*\}|[^"\\\n])*""#),
            DOUBLE,
            SINGLE,
            SLASHES,
            BLOCK,
            UNCLOSED,
        ],
    ),
    (
        "rust rs",
        &[
            Keep(
                r####"\b[bc]?r(?:###".*?(?:"###|\z)|##".*?(?:"##|\z)|#".*?(?:"#|\z)|"[^"]*"?)"####,
            ),
            LONG_DOUBLE,
            Keep(r"'(?:\\.[^'\n]{0,8}|[^'\\\n])'"),
            SLASHES,
            Nested,
        ],
    ),
    (
        "kotlin kt kts scala sc",
        &[TRIPLE, DOLLAR_DOUBLE, Keep(r"'(?:\\.\w*|[^'\\\n])'|`[^`\n]*`"), SLASHES, Nested],
    ),
    (
        "dart",
        &[
            TRIPLE,
            Keep(r#"\br"[^"\n]+"|\br'[^'\n]+'"#),
            DOLLAR_DOUBLE,
            DOLLAR_SINGLE,
            SLASHES,
            Nested,
        ],
    ),
    (
        "swift",
        &[
            TRIPLE,
            Keep(r##"#"[^\n]*?"#|"(?:\\\([^\n)]*\)|\\.|[^"\\\n])*""##),
            ESCAPE,
            SLASHES,
            Nested,
        ],
    ),
    (
        "groovy gradle jenkinsfile",
        &[TRIPLE, DOLLAR_DOUBLE, SINGLE, ESCAPE, SLASHES, BLOCK, UNCLOSED],
    ),
    (
        "solidity sol objective-c objc m mm apex cls trigger proto zig",
        &[DOUBLE, SINGLE, SLASHES, BLOCK, UNCLOSED],
    ),
    (
        "php phtml php3 php4 php5 php7",
        &[
            Page(r"\A([ \t\n]*<[^?].*?)(?:<\?|\z)"),
            Page(r"\?>(.*?)(?:<\?|\z)"),
            Heredoc(r#"<<<[ \t]*['"]?([A-Za-z_]\w*)['"]?"#),
            Keep(r#""(?:\\.|\{\$[^{}\n]*\}|[^"\\])*"?|`[^`]*`?|#\["#),
            LONG_SINGLE,
            SHEBANG,
            // Frameworks read these annotations, and take routes and access rules from them.
            Keep(r"/\*\*(?:[^*]|\*+[^*/])*?\s@[A-Z][\w\\]*\(.*?(?:\*/|\z)"),
            Comment(r"((?://|#)[^\n]*?)(?:\?>|\n|\z)"),
            BLOCK,
            UNCLOSED,
        ],
    ),
    (
        "ruby rb rake gemspec ru gemfile rakefile",
        &[
            SHEBANG,
            Keep(r"^#[ \t]*(?:frozen_string_literal|encoding|coding):[^\n]*|^__END__$.*"),
            Comment(r"^(=begin\b.*?(?:^=end\b[^\n]*|\z))"),
            Keep(r#""(?:\\.|#\{[^{}\n]*\}|[^"\\])*"?|`[^`\n]*`"#),
            LONG_SINGLE,
            Keep(
                r"%[qQwWiIrx]\{(?:\\.|\{[^{}]*\}|[^{}\\])*|%[qQwWiIrx]\[(?:\\.|\[[^\]\[]*\]|[^\]\[\\])*",
            ),
            Keep(r"%[qQwWiIrx]?\((?:\\.|\([^()]*\)|[^()\\])*"),
            SLASHED,
            LONE_QUOTE,
            UPPER_HEREDOC,
            Comment(r"(?:^|[ \t;])(#(?:[^{\n][^\n]*|$))"),
        ],
    ),
    (
        "perl pl pm",
        &[
            SHEBANG,
            Comment(r"^(=(?:pod|head\d|begin|over|item)\b.*?(?:^=cut\b[^\n]*|\z))"),
            DOUBLE,
            SINGLE,
            SLASHED,
            LONE_QUOTE,
            UPPER_HEREDOC,
            HASH,
        ],
    ),
    (
        "elixir ex exs",
        &[
            Comment(r#"(@(?:module)?doc[ \t]+(?:~[sS])?(?:""".*?"""|"[^"\n]+"))"#),
            TRIPLE,
            LONG_DOUBLE,
            SINGLE,
            Comment(r"(?:^|[ \t])(#(?:[^{\n][^\n]*|$))"),
        ],
    ),
    (
        "shell sh bash zsh ksh",
        &[
            SHEBANG,
            ESCAPE,
            Keep(r#""(?:\\.|\$\([^()\n]*\)|[^"\\])*"?|'[^']*'?|\$\{[^{}\n]*\}|<<<"#),
            SHELL_HEREDOC,
            HASH,
        ],
    ),
    (
        "powershell ps1 psm1",
        &[
            Keep(r#"@"\n.*?(?:^"@|\z)|@'\n.*?(?:^'@|\z)|"(?:`.|[^"`])*"?|'[^']*'?"#),
            Keep(r"^#(?i:requires|!)[^\n]*"),
            Comment(r"(<#.*?(?:#>|\z))"),
            HASH,
        ],
    ),
    (
        "lua",
        &[
            Comment(r"(--\[\[.*?(?:\]\]|\z)|--\[=+\[.*?(?:\]=+\]|\z)|--[^\n]*)"),
            Keep(r"\[\[.*?(?:\]\]|\z)|\[=+\[.*?(?:\]=+\]|\z)"),
            DOUBLE,
            SINGLE,
        ],
    ),
    ("vb vbs vb.net", &[Keep(r#""[^"\n]*""#), Comment(r"('[^\n]*)")]),
    (
        "sql plsql",
        &[
            Keep(r#"'(?:\\.|[^'\\])*'?|"[^"\n]*"|/\*[!+].*?(?:\*/|\z)"#),
            Comment(r"(--[^\n]*)"),
            BLOCK,
            UNCLOSED,
        ],
    ),
    ("terraform tf hcl", &[DOLLAR_DOUBLE, SHELL_HEREDOC, HASH, SLASHES, BLOCK, UNCLOSED]),
    ("css scss less", &[DOUBLE, SINGLE, Keep(r"url\([^()\n]*\)"), BLOCK, UNCLOSED]),
    ("yaml yml toml graphql gql r", &[SHEBANG, TRIPLE, DOUBLE, SINGLE, HASH]),
    (
        "dockerfile containerfile makefile mk ini cfg conf properties htaccess",
        &[Keep(r"\A#[ \t]*(?:syntax|escape)=[^\n]*"), HASH_LINE],
    ),
    (
        "html htm xhtml xml config vue svelte jsp jspx aspx ascx cshtml razor erb ejs hbs \
         handlebars mustache twig jinja jinja2 j2 njk ftl tmpl tpl gohtml",
        PAGE,
    ),
    // In code of an unknown language, only whole lines are surely comments.
    (
        "?",
        &[
            TRIPLE,
            Comment(r"^[ \t]*(#(?:[ \t][^\n]*|$)|//[^\n]*|/\*.*?\*/)"),
            Keep(r"^[ \t]*/\*.*"),
        ],
    ),
];

/// One language's rules, as one pattern.
pub(super) struct Syntax {
    tokens: Regex,
    /// The rule that each of the pattern's groups belongs to.
    groups: Vec<Rule>,
}

impl Syntax {
    /// The syntax for a language's name or a file's ending, in lower case.
    pub fn named(name: &str) -> Option<&'static Self> {
        static COMPILED: [OnceLock<Syntax>; LANGUAGES.len()] =
            [const { OnceLock::new() }; LANGUAGES.len()];
        let index = LANGUAGES.iter().position(|(names, _)| names.split(' ').any(|n| n == name))?;
        Some(COMPILED[index].get_or_init(|| Self::new(LANGUAGES[index].1)))
    }

    pub fn of_unknown_language() -> &'static Self {
        Self::named("?").expect("the table has it")
    }

    fn new(rules: &[Rule]) -> Self {
        let text = |rule: &Rule| match *rule {
            Nested => r"(/\*)",
            Keep(text) | Comment(text) | Heredoc(text) | PageComment(text) | Script(text)
            | Page(text) => text,
        };
        let all = rules.iter().map(text).collect::<Vec<_>>().join("|");
        let groups = rules.iter().copied().filter(|rule| !matches!(rule, Keep(_))).collect();
        Self { tokens: Regex::new(&format!("(?ms){all}")).expect("the rules are valid"), groups }
    }

    /// The comments, in order.
    pub fn comments(&self, source: &str) -> Vec<Cut> {
        let (mut cuts, mut at, mut found) = (Vec::new(), 0, self.tokens.capture_locations());
        let (mut heredoc, lone_words) = (None::<Range<usize>>, OnceLock::new());
        while let Some(token) = self.tokens.captures_read_at(&mut found, source, at) {
            if let Some(text) = heredoc.take_if(|text| text.start <= token.start()) {
                at = at.max(text.end);
                continue;
            }
            at = token.end();
            let mut groups = self.groups.iter().enumerate();
            let matched = groups.find_map(|(index, rule)| Some((rule, found.get(index + 1)?)));
            let Some((rule, (start, end))) = matched else { continue };
            let part = &source[start..end];
            let inner = match rule {
                Comment(_) => {
                    at = end;
                    vec![Cut::comment(0..part.len())]
                }
                Nested => {
                    let Some(length) = nested_length(&source[start..]) else { break };
                    at = start + length;
                    vec![Cut::comment(0..length)]
                }
                PageComment(_) => inert(part, vec![Cut::comment(0..part.len())]),
                Script(_) => inert(part, comments::lexed(part, Dialect::JavaScript)),
                Page(_) => Self::named("html").map_or(Vec::new(), |page| page.comments(part)),
                Heredoc(_) => {
                    let ends = lone_words.get_or_init(|| lone_words_of(source)).get(part);
                    let close = ends.and_then(|ends| ends.get(ends.partition_point(|&e| e <= end)));
                    let text = |&close| Some(end + source[end..].find('\n')?..close);
                    heredoc = close.and_then(text).or(heredoc);
                    continue;
                }
                Keep(_) => continue,
            };
            let moved = |cut: Cut| Cut::comment(start + cut.bytes.start..start + cut.bytes.end);
            cuts.extend(inner.into_iter().map(moved));
        }
        cuts
    }
}

/// Those of a page's comments that hold nothing which a server or a browser acts on.
fn inert(text: &str, mut cuts: Vec<Cut>) -> Vec<Cut> {
    let active = regex!(r"\{\{|\{%|<%|<\?|[$#]\{|<!--[#\[]|@(?:Html|Model|View|\()");
    cuts.retain(|cut| !active.is_match(&text[cut.bytes.clone()]));
    cuts
}

/// The length of the comment that `text` starts with, if it is closed.
fn nested_length(text: &str) -> Option<usize> {
    let mut depth = 0;
    let last = regex!(r"/\*|\*/").find_iter(text).find(|mark| {
        depth += if mark.as_str() == "/*" { 1 } else { -1 };
        depth == 0
    });
    last.map(|mark| mark.end())
}

/// Where each line ends that could close a here-document, by the word on it.
fn lone_words_of(source: &str) -> HashMap<&str, Vec<usize>> {
    static LINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[ \t]*\w+[ \t;,)\]]*$"));
    let mut ends: HashMap<&str, Vec<usize>> = HashMap::new();
    for line in LINE.find_iter(source) {
        let word = line.as_str().trim_matches([' ', '\t', ';', ',', ')', ']']);
        ends.entry(word).or_default().push(line.end());
    }
    ends
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// In each sample, the comments are exactly the parts between « and ».
    #[test]
    fn comments_are_found_and_code_that_looks_like_one_is_not() {
        for (language, sample) in [
            ("cs", r#"a = @"c:\" + $"{f("//")}" + '"'; «/// a»¶b = """¶// c¶"""; «/* d */»"#),
            (
                "rs",
                r##"fn f<'a>(c: &'a u8) { «// it's»¶g(r#"" //"#, '"', "¶//") «/* /* a */ b */» }"##,
            ),
            ("kt", r#"val a = "${f("//")}" «// a»¶val b = """/*""" «/** /* c */ */»"#),
            ("swift", r##"let a = "\(f("//"))" + #"\"# «// a»"##),
            ("dart", r"var a = r'\' + '//'; «/// a»"),
            ("gradle", "url 'http://a' «// b»"),
            ("sol", "a = \"//\"; «/// @dev b»"),
            ("php", "<p>It's http://a «<!-- b -->»<?php «# c»¶#[A] $d = '¶//'; «// e »?> #f"),
            ("php", "<?php $a = <<<SQL¶ it's # b¶ SQL;¶«/** c */» /** @Route(\"/\") */ «// d»"),
            ("php", "echo \"{$a[\"#\"]}\"; «// no opening tag»"),
            ("rb", "#!ruby¶a = \"#{b(\" #\")}\" «# c»¶«=begin¶it's¶=end»¶d =~ /['#] #/ «# e»"),
            ("rb", "q(<<~SQL) «# a»¶ it's # b¶ #{c}¶SQL¶d << E «# f»¶%w[' #] «# g»¶$' «#»"),
            ("pl", "$#a; s#a#b#; «# c»¶«=head1 A¶b¶=cut»"),
            ("ex", "«@doc \"\"\"¶a¶\"\"\"»¶b = \" # \" «# c»"),
            ("sh", "#!/bin/sh¶echo $# ${a##* #} a#b \\' ' #' «# it's»¶cat <<-'E'¶# c¶E¶«# d»"),
            ("ps1", "«<# a¶#>»¶$b = \"`\" #\" «# c»"),
            ("lua", "«--[[ a¶]]» b = '--' .. [[--]] «-- c»"),
            ("vb", "a = \"'\" «' b»"),
            ("sql", "SELECT '--' /*! a */ «/* b */» «-- c»"),
            ("tf", "a = \"//\" «# b»¶c = <<E¶# d¶E¶«// e»"),
            ("css", "a { b: url(/*.png) } «/* c */»"),
            ("yml", "«# a»¶b: ' #' «# c»¶d: http://e#f"),
            ("dockerfile", "# syntax=a¶«# b»¶RUN c # d"),
            ("html", "«<!-- a -->»<!-- {{ b }} -->«{# c #}»<script>d('//') «// e»¶</script>// f"),
            ("jsp", "«<%-- a --%>»<% b(); «// c»¶%>«<%# d %>»"),
            ("?", "«# a»¶#include <b>¶c = d // 2¶  «// e»¶«/* f¶*/»"),
        ] {
            let sample = sample.replace('¶', "\n");
            let expected: Vec<&str> = sample.split(['«', '»']).skip(1).step_by(2).collect();
            let source = sample.replace(['«', '»'], "");
            let cuts = Syntax::named(language).unwrap().comments(&source);
            let found: Vec<&str> = cuts.into_iter().map(|cut| &source[cut.bytes]).collect();
            assert_eq!(found, expected, "{language}: {source}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(128))]

        #[test]
        fn comments_never_overlap(
            source in r#"(/\*|\*/|//|<<<?E|E|<\?|\?>|<!--|-->|<%|<script>|["'\\#é \n-]){0,24}"#
        ) {
            for (names, _) in LANGUAGES {
                let syntax = Syntax::named(names.split(' ').next().unwrap()).unwrap();
                prop_assert_eq!(syntax.tokens.captures_len(), syntax.groups.len() + 1);
                let cuts = syntax.comments(&source);
                prop_assert!(cuts.is_sorted_by(|a, b| a.bytes.end <= b.bytes.start), "{names}");
            }
        }
    }
}
