import shlex
import subprocess

WIDTH = 24


def wrap(form: dict[str, str]) -> list[str]:
    message = form["message"]
    command = f"printf '%s\\n' {shlex.quote(message)} | fold -s -w {WIDTH}"
    done = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
    return [line.rstrip() for line in done.stdout.splitlines()]
