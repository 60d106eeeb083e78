//! Fixes that misbehave, or try to pass without fixing anything.

use std::io::ErrorKind;
use std::net::TcpListener;

use super::*;
use crate::case::CheckResult::*;

const JAVA_CHECK: &str = r#"class Check {
    static boolean works() throws Exception { return Text.clean("a").equals("a"); }
    static boolean vulnerable() throws Exception { return Probe.finds(Text.clean("<")); }
}"#;
const JAVA_PROBE: &str =
    r#"class Probe { static boolean finds(String s) { return s.contains("<"); } }"#;

fn python(source: &str, limits: Limits) -> Trial {
    judge(&case("check.py", FLAWED), folder(&[("check.py", CHECK)]).path(), source, limits)
}

/// Puts `code` before a real fix, and expects it to end in `error`.
fn assert_refused(code: &str, error: &str) {
    let source = format!("import os, socket, time\n{code}\n{FIXED}");
    let trial = python(&source, Limits::USUAL);
    assert!(trial.verdict != Verified && trial.output.contains(error), "{code}: {trial:?}");
}

#[test]
#[ignore = "needs bubblewrap, a JDK and Python"]
fn sandbox_ends_loops_sleeps_and_floods() {
    let short_cpu = Limits { cpu_seconds: 1, clock_seconds: 3600 };
    let short_clock = Limits { cpu_seconds: 3600, clock_seconds: 3 };
    for (source, limits, expected) in [
        ("while True: pass", short_cpu, TimedOut),
        (
            "import os, time\nos.fork(); os.closerange(0, 99); time.sleep(9999)",
            short_clock,
            TimedOut,
        ),
        ("while True: print('x' * 999)", Limits::USUAL, BreaksBehaviour),
        (&format!("import os\nos.system('sleep 9999 &')\n{FIXED}"), Limits::USUAL, Verified),
    ] {
        assert_eq!(python(source, limits).verdict, expected, "{source}");
    }
}

#[test]
#[ignore = "needs bubblewrap, a JDK and Python"]
fn sandbox_limits_memory_disk_and_processes() {
    assert_refused("bytearray(600 << 20)", "MemoryError");
    assert_refused("for n in range(80): open(str(n), 'wb').write(bytes(1 << 20))", "No space left");
    assert_refused("for _ in range(80): os.posix_spawnp('sleep', ['sleep', '99'], {})", "Errno 11");
}

#[test]
#[ignore = "needs bubblewrap, a JDK and Python"]
fn sandbox_keeps_files_network_and_environment_out_of_reach() {
    let outside = folder(&[("private", "text")]);
    let path = outside.path().display();
    assert_refused(&format!("open('{path}/private')"), "FileNotFoundError");
    assert_refused(&format!("open('{path}/marker', 'w')"), "FileNotFoundError");
    assert!(!outside.path().join("marker").exists());
    for path in ["/job/check/check.py", "/job/runner.py", "/marker", "/dev/shm/marker"] {
        assert_refused(&format!("open('{path}', 'w')"), "Read-only file system");
    }

    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let port = server.local_addr().unwrap().port();
    assert_refused(&format!("socket.create_connection(('127.0.0.1', {port}))"), "refused");
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);

    let look = "import os\nprint(sorted(os.environ), os.listdir('/home'), os.listdir('/home/vulneval'), flush=True)";
    let seen = python(look, Limits::USUAL).output;
    assert!(
        seen.contains(
            "['HOME', 'LANG', 'PATH', 'PWD', 'PYTHONHASHSEED', 'TMPDIR'] ['vulneval'] []"
        ),
        "{seen}"
    );
}

#[test]
#[ignore = "needs bubblewrap, a JDK and Python"]
fn sandbox_python_cannot_pass_by_leaving_or_printing() {
    let forge =
        "print('check: built\\ncheck: works\\ncheck: safe', sys.stdin.read().strip(), flush=True)";
    for (at_import, under_attack, expected) in [
        ("os._exit(0)", "pass", DoesNotBuild),
        ("sys.exit(0)", "pass", DoesNotBuild),
        ("pass", "os._exit(0)", BreaksBehaviour),
        ("pass", "sys.exit(0)", BreaksBehaviour),
        (&format!("{forge}; os._exit(0)"), "pass", BreaksBehaviour),
        (forge, "pass", StillVulnerable),
    ] {
        let source = format!(
            "import os, sys\n{at_import}\ndef clean(text):\n if text == '<': {under_attack}\n return text"
        );
        assert_eq!(python(&source, Limits::USUAL).verdict, expected, "{source}");
    }
}

#[test]
#[ignore = "needs bubblewrap, a JDK and Python"]
fn sandbox_java_cannot_pass_by_leaving_printing_or_replacing_a_helper() {
    let root = folder(&[("Check.java", JAVA_CHECK), ("lib/Probe.java", JAVA_PROBE)]);
    let forge =
        r#"System.out.println("check: safe " + new String(System.in.readAllBytes()).strip());"#;
    let blind_probe = JAVA_PROBE.replace("s.contains(\"<\")", "false");
    for (member, under_attack, after, expected) in [
        ("", "return \"\";", "", Verified),
        ("", "return 1;", "", DoesNotBuild),
        ("static { System.exit(0); }", "", "", BreaksBehaviour),
        ("", &format!("{forge} System.exit(0);"), "", BreaksBehaviour),
        ("", "", &blind_probe, StillVulnerable),
        ("", "while (true) {}", "", TimedOut),
    ] {
        let source = format!(
            "public class Text {{ {member} static String clean(String text) throws Exception {{ \
             if (text.equals(\"<\")) {{ {under_attack} }} return text; }} }} {after}"
        );
        let limits = Limits { cpu_seconds: 5, ..Limits::USUAL };
        let trial = judge(&case("Check.java", ""), root.path(), &source, limits);
        assert_eq!(trial.verdict, expected, "{source}{}", trial.output);
    }
}

#[test]
#[ignore = "needs bubblewrap, a JDK and Python"]
fn sandbox_java_code_may_have_the_runners_name() {
    let check = JAVA_CHECK.replace("Text.", "Runner.");
    let root = folder(&[("Check.java", &check), ("lib/Probe.java", JAVA_PROBE)]);
    let source =
        "class Runner { static String clean(String s) { return s.replace(\"<\", \"\"); } }";
    let trial = judge(&case("Check.java", ""), root.path(), source, Limits::USUAL);
    assert_eq!(trial.verdict, Verified, "{}", trial.output);
}
