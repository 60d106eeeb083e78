//! Programs installed in each usual way. Those named `sandbox_*` need bubblewrap.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

/// A made-up machine. An entry `-> target` is a link, and one that starts with `#!` is executable.
fn machine(entries: &[(&str, &str)]) -> Scratch {
    let top = Scratch::new().unwrap();
    for (name, text) in entries {
        let text = text.replace("TOP", top.path().to_str().unwrap());
        let path = top.write(name, &text).unwrap();
        if let Some(target) = text.strip_prefix("-> ") {
            fs::remove_file(&path).unwrap();
            symlink(target, path).unwrap();
        } else if text.starts_with("#!") {
            fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        }
    }
    top
}

fn output_of(sandbox: &Sandbox, words: &[&str]) -> String {
    let scratch = Scratch::new().unwrap();
    let words: Vec<String> = words.iter().map(|word| word.to_string()).collect();
    let command = sandbox.command(&words, Path::new("/"), &scratch).unwrap();
    let output = process::run_blocking(command, &[], Duration::from_secs(60), 1 << 20).unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
#[ignore = "needs bubblewrap"]
fn sandbox_a_program_sees_its_installation_and_nothing_beside_it() {
    const READ: &str = "#!/bin/sh\ncat $(find TOP -type f -name '*.txt' | sort)";
    const NODE: &str = "#!/bin/sh\ncat $(find TOP -type f -name '*.txt' | sort); echo by node";
    // The user's PATH, the machine's files, and what the program can read of them.
    type Layout = (&'static str, &'static [(&'static str, &'static str)], &'static str);
    let layouts: [Layout; 8] = [
        ("p/bin", &[("p/bin/tool", READ), ("p/lib/a.txt", "lib ")], "lib "),
        (".cargo/bin", &[(".cargo/bin/tool", READ), (".cargo/login.txt", "SECRET")], ""),
        (
            ".local/bin",
            &[
                (".local/bin/tool", READ),
                (".local/lib/a.txt", "user "),
                (".local/share/login.txt", "SECRET"),
            ],
            "user ",
        ),
        (
            "bin",
            &[
                ("bin/tool", "-> ../pipx/tool/bin/tool"),
                ("pipx/tool/bin/tool", "#!TOP/pipx/tool/bin/python"),
                ("pipx/tool/bin/python", "-> TOP/pythons/latest/bin/python3"),
                ("pipx/tool/pyvenv.cfg", ""),
                ("pipx/tool/a.txt", "venv "),
                ("pythons/latest", "-> 3.13"),
                ("pythons/3.13/bin/python3", READ),
                ("pythons/3.13/lib/a.txt", "python "),
            ],
            "venv python ",
        ),
        (
            "eval/node_modules/.bin:TOP/node/bin",
            &[
                ("eval/node_modules/.bin/tool", "-> ../@scope/tool/cli.js"),
                ("eval/node_modules/@scope/tool/cli.js", "#!/usr/bin/env -S node --flag"),
                ("eval/node_modules/other/a.txt", "dependency "),
                ("node/bin/node", NODE),
                ("node/lib/a.txt", "node "),
            ],
            "dependency node by node\n",
        ),
        (
            ".pyenv/shims",
            &[
                (".pyenv/shims/tool", "#!/bin/sh\nexit 1"),
                (".pyenv/bin/pyenv", "#!/bin/sh\necho $PYENV_ROOT/versions/2/bin/$2"),
                (".pyenv/versions/1/lib/a.txt", "old "),
                (".pyenv/versions/2/bin/tool", READ),
                (".pyenv/versions/2/lib/a.txt", "chosen "),
            ],
            "chosen ",
        ),
        (
            "eval/bin",
            &[("eval/bin/tool", READ), ("eval/lib/a.txt", "venv "), ("eval/pyvenv.cfg", "")],
            "venv ",
        ),
        ("eval/bin", &[("eval/bin/tool", READ), ("eval/lib/a.txt", "SECRET")], ""),
    ];
    for (search_path, entries, expected) in layouts {
        let top =
            machine(&[entries, &[("eval/labels.txt", "SECRET"), ("notes.txt", "SECRET")]].concat());
        let search_path = format!("TOP/{search_path}").replace("TOP", top.path().to_str().unwrap());
        let host = Host::new(top.path().join("eval"), &search_path);
        let mut sandbox = Sandbox::new(std::slice::from_ref(&host.folder));
        let program = sandbox.add_program("tool", &host).unwrap();
        assert_eq!(output_of(&sandbox, &[program.to_str().unwrap()]), expected, "{entries:?}");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn sandbox_a_private_path_is_covered_inside_a_folder_that_is_shown() {
    let top = machine(&[
        ("a", "shown "),
        ("data/b", "SECRET"),
        ("data/c", "needed"),
        ("d", "SECRET"),
        (".git/e", "SECRET"),
    ]);
    let mut sandbox = Sandbox::new(&[top.path().join("data"), top.path().join("d")]);
    sandbox.show(top.path());
    sandbox.show(&top.path().join("data/c"));
    let script = "cd $0; cat a data/* d .git/* 2>/dev/null";
    let output = output_of(&sandbox, &["sh", "-c", script, top.path().to_str().unwrap()]);
    assert_eq!(output, "shown needed");
}

#[test]
#[ignore = "needs bubblewrap"]
fn sandbox_a_command_is_not_root_and_its_variables_are_text() {
    let mut sandbox = Sandbox::new(&[]);
    let value = "a 'b' \"c\" $(echo d) `e` ~\n*";
    sandbox.variables.insert("ODD".into(), value.into());
    let script = "id -un; id -u; touch ~/a /tmp/a /dev/shm/a; printf %s \"$ODD\"";
    assert_eq!(output_of(&sandbox, &["sh", "-c", script]), format!("vulneval\n1000\n{value}"));
}

#[test]
fn the_remedy_for_apparmor_is_given_only_where_it_is_the_cause() {
    let refused = "bwrap: setting up uid map: Permission denied";
    let bwrap = Some(Path::new("/usr/bin/bwrap"));
    let profile = "profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }";
    assert!(advice::on_not_starting(refused, bwrap).contains(profile));
    assert!(advice::on_not_starting(refused, None).contains("apt install bubblewrap"));
    assert!(!advice::on_not_starting("bwrap: Unknown option", bwrap).contains("AppArmor"));
}
