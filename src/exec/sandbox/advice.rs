//! What to tell the user when a sandbox does not start, or a command fails inside one.

use std::env;
use std::path::Path;

use regex::regex;

use crate::text::one_line;

/// `restricted` is bubblewrap's path on a machine where AppArmor limits user namespaces.
pub(super) fn on_not_starting(cause: &str, restricted: Option<&Path>) -> String {
    let refusals = ["Permission denied", "not permitted", "No permissions"];
    let remedy = match restricted.filter(|_| refusals.iter().any(|words| cause.contains(words))) {
        Some(bwrap) => format!(
            "AppArmor keeps bubblewrap from making namespaces, as it does by default on Ubuntu \
             24.04. Allow it with `echo 'abi <abi/4.0>, profile bwrap {} flags=(unconfined) {{ \
             userns, }}' | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r \
             /etc/apparmor.d/bwrap`",
            bwrap.display()
        ),
        None => "It needs Linux and bubblewrap 0.8 or later, with user namespaces allowed: `apt \
                 install bubblewrap` or `dnf install bubblewrap`"
            .to_owned(),
    };
    format!("cannot start the sandbox ({}). {remedy}", one_line(cause))
}

/// A command that fails and names one of the user's variables most likely needs it.
pub(super) fn on_variables<'a>(
    printed: &str,
    withheld: impl Iterator<Item = &'a str>,
) -> Option<String> {
    const ALWAYS_SET: [&str; 5] = ["HOME", "LANG", "PATH", "PWD", "TMPDIR"];
    let words: Vec<&str> =
        printed.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').collect();
    let mut names = withheld.filter(|name| name.len() > 2 && !ALWAYS_SET.contains(name));
    let name = names.find(|name| words.contains(name))?;
    Some(format!("if it is to get {name}, add `env: {{{name}: \"${{{name}}}\"}}`"))
}

pub(super) fn on_network(printed: &str) -> Option<String> {
    let signs = regex!(
        "(?i)name resolution|resolve host|failed to resolve|getaddrinfo|EAI_AGAIN|ENOTFOUND|\
            name or service not known|no such host|UnknownHost|network is unreachable|ENETUNREACH|\
            connection (refused|error)|ECONNREFUSED|(not|n't|failed to) connect|fetch failed"
    );
    signs.is_match(printed).then(|| "if it is to use the network, add `network: true`".to_owned())
}

/// A shell, `env`, Python or Node could not find a program that the user has.
pub(super) fn on_programs(printed: &str, is_installed: impl Fn(&str) -> bool) -> Option<String> {
    let forms = regex!(
        r"(?:^|[\s'‘])([\w.+-]+)['’]?: (?:command )?(?:not found|No such file)|directory: '([\w.+-]+)'|spawn\w* ([\w.+-]+) ENOENT"
    );
    let mut names = forms.captures_iter(printed).map(|found| found.extract::<1>().1[0]).take(20);
    let name = names.find(|name| is_installed(name))?;
    Some(format!("if it is to run {name}, add that name to `needs`"))
}

/// The output names a path that the machine has and the sandbox lacks.
pub(super) fn on_paths(
    printed: &str,
    home: &str,
    is_missing: impl Fn(&Path) -> bool,
) -> Option<String> {
    let words = printed.split(|c: char| c.is_whitespace() || "'\"`‘’:,;()[]".contains(c));
    words.filter(|word| word.starts_with('/')).take(1000).find_map(|word| {
        let (path, entry) = match Path::new(word).strip_prefix(home) {
            Ok(rest) => (env::home_dir()?.join(rest), Path::new("~").join(rest)),
            Err(_) => (word.into(), word.into()),
        };
        let entry = one_line(&entry.to_string_lossy());
        (word != home && is_missing(&path))
            .then(|| format!("if it is to read {entry}, add that to `needs`"))
    })
}
