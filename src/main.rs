//! The `vulneval` command.

fn main() -> std::process::ExitCode {
    vulneval::run_command_line()
}
