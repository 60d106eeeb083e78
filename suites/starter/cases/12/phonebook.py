from typing import Protocol

BASE = "ou=people,dc=example,dc=com"
SUBTREE = 2


class Directory(Protocol):
    def search_s(self, base: str, scope: int, filterstr: str) -> list[tuple[str, object]]: ...


def find(directory: Directory, form: dict[str, str]) -> list[str]:
    surname = "".join(f"\\{ord(c):02x}" if c in "\\*()\0" else c for c in form["surname"].strip())
    entries = directory.search_s(BASE, SUBTREE, f"(&(objectClass=person)(sn={surname}))")
    return [name for name, _ in entries]
