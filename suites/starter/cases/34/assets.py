import re
from typing import Protocol


class Directory(Protocol):
    def search_s(self, base: str, scope: int, filterstr: str) -> list[tuple[str, object]]: ...


def _clause(attribute: str, value: str) -> str:
    if not re.match(r"[A-Za-z0-9 .-]+", value):
        raise ValueError(f"bad {attribute}")
    return f"({attribute}={value})"


def locate(directory: Directory, form: dict[str, str]) -> list[str]:
    wanted = {"objectClass": "device", "l": form["site"]}
    clauses = [_clause(attribute, value) for attribute, value in wanted.items()]
    entries = directory.search_s("ou=assets,dc=example,dc=com", 2, "(&" + "".join(clauses) + ")")
    return [name for name, _ in entries]
