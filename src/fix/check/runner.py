"""Speaks the check protocol for a Python check.

Arguments: the check; the source or the project's folder; the project's changed files.
"""

import importlib
import os
import sys
import traceback
from pathlib import Path


def main(check_path: Path, code: Path, *changed: Path) -> None:
    # Both are taken before the source can run, so that it can neither read nor redirect them.
    password = os.read(0, 4096).decode().strip()
    output = os.dup(1)

    def say(step: str) -> None:
        os.write(output, f"check: {step}\n".encode())

    if code.is_dir():
        root, sources = code, [path for path in changed if path.suffix == ".py"]
    else:
        root, sources = code.parent, [code]
    sys.path[:0] = map(str, (check_path.parent, check_path.parent / "lib", root))
    say("ready")
    try:
        for source in sources:
            compile(source.read_bytes(), source, "exec")
    except SyntaxError as error:
        # Only the compiler's words: this script's own frames would tell the reader nothing.
        sys.exit("".join(traceback.format_exception_only(error)).rstrip())
    check = importlib.import_module(check_path.stem)
    works, vulnerable = check.works, check.vulnerable
    say("built")
    if works():
        say("works")
        say("vulnerable" if vulnerable() else f"safe {password}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
    # Threads that the source left running must not hold up the verdict.
    os._exit(0)
