"""What members can ask for."""

from pathlib import Path

from vault import fields
from vault.journal import Journal
from vault.links import Links
from vault.shelf import Shelf


class Vault:
    def __init__(self, home: Path) -> None:
        self.shelf = Shelf(home / "documents")
        self.journal = Journal(home)
        self.links = Links()

    def read(self, member: str, name: str) -> str:
        text = self.shelf.read(name)
        self.journal.note(f"{member} read {name}")
        return text

    def template(self, name: str) -> str:
        return self.shelf.template(name)

    def share(self, name: str) -> str:
        if name not in self.shelf.names():
            raise ValueError("no such document")
        return self.links.create(name)

    def shared(self, token: str) -> str:
        return self.read("guest", self.links.follow(token))

    def recent(self, lines: str) -> list[str]:
        return self.journal.latest(fields.amount(lines))

    def activity(self, member: str) -> list[str]:
        return self.journal.mentions(fields.word(member))
