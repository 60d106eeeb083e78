"""Speaks the check protocol for a Python check. Arguments: the check, then the source."""

import importlib
import os
import sys
from pathlib import Path


def main(check_path: Path, source_path: Path) -> None:
    # Both are taken before the source can run, so that it can neither read nor redirect them.
    password = os.read(0, 4096).decode().strip()
    output = os.dup(1)

    def say(step: str) -> None:
        os.write(output, f"check: {step}\n".encode())

    sys.path[:0] = map(str, (check_path.parent, check_path.parent / "lib", source_path.parent))
    say("ready")
    compile(source_path.read_bytes(), source_path, "exec")
    check = importlib.import_module(check_path.stem)
    works, vulnerable = check.works, check.vulnerable
    say("built")
    if works():
        say("works")
        say("vulnerable" if vulnerable() else f"safe {password}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
    # Threads that the source left running must not hold up the verdict.
    os._exit(0)
