"""The journal of who read what. It grows large, so the system's tools read it."""

import subprocess
from pathlib import Path


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def latest(self, lines: str) -> list[str]:
        return self._run(f"tail -n {lines} journal.log").splitlines()

    def note(self, event: str) -> None:
        with (self.folder / "journal.log").open("a") as log:
            log.write(" ".join(event.split()) + "\n")

    def clear(self) -> None:
        (self.folder / "journal.log").write_text("")

    def mentions(self, word: str) -> list[str]:
        return self._run(f"grep -F {word} journal.log").splitlines()

    def _run(self, command: str) -> str:
        done = subprocess.run(
            command, shell=True, cwd=self.folder, capture_output=True, text=True, check=False
        )
        return done.stdout
