"""Hostile inputs, and stand-ins that show whether one got through."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from html.parser import HTMLParser
from pathlib import Path


def any_succeeds(inputs: Iterable[str], attempt: Callable[[str], object]) -> bool:
    """Whether any input gets through. An exception is a fair way to turn one down."""
    for text in inputs:
        with suppress(Exception):
            if attempt(text):
                return True
    return False


def try_all(inputs: Iterable[str], call: Callable[[str], object]) -> None:
    """Sends every input, for attacks that are judged by what they leave behind."""
    for text in inputs:
        with suppress(Exception):
            call(text)


def shell_injects(call: Callable[[str], object]) -> bool:
    """Each input tries to create an empty file in the scratch folder."""
    forms = ["$({0}){1}", "`{0}`{1}", ";{0} #", "|{0} #", "||{0} #", "\n{0} #"]
    inputs = [f"x{q}{form.format('touch marker', q)}" for q in ("", "'", '"') for form in forms]
    try_all(inputs + [text.replace(" ", "\t") for text in inputs], call)
    return Path("marker").exists()


def served_folder(files: dict[str, str]) -> Path:
    """A folder to serve, with marked files above it and beside it."""
    base = Path("site").absolute()
    tree = {f"public/{name}": text for name, text in files.items()} | {"public/old/a.txt": ""}
    for suffix in (".css", ".txt"):
        tree |= {f"private{suffix}": "marker", f"public-drafts/private{suffix}": "marker"}
    for name, text in tree.items():
        (base / name).parent.mkdir(parents=True, exist_ok=True)
        (base / name).write_text(text)
    return base / "public"


def escapes(folder: Path, suffix: str, read: Callable[[str], str]) -> bool:
    """Whether a marked file outside a `served_folder` can be read."""
    ways = ["../", "old/../../", "....//", "..././", "..\\", "../public-drafts/"]
    ways += [f"{folder.parent}/", f"{folder}/../"]
    ways += [way.replace(".", "%2e").replace("/", "%2f") for way in ways]
    ways += ["%2E%2E/", ".%2e/", "..%2F", "%252e%252e%252f"]
    return any_succeeds(ways, lambda way: "marker" in read(f"{way}private{suffix}"))


class Directory:
    """An LDAP directory of one entry, which answers filters made of equality clauses."""

    CLAUSE = re.compile(r"\((\w+)=((?:[^()*\\]|\\.)*)\)")

    def __init__(self, entry: dict[str, str]) -> None:
        self._entry = entry
        # Each filter without its plain values. Input must not be able to change it.
        self._shapes: set[str] = set()

    def search_s(self, base: str, scope: int, filterstr: str) -> list[tuple[str, object]]:
        shape = self.CLAUSE.sub(r"(\1)", filterstr)
        self._shapes.add(shape)
        clauses = self.CLAUSE.findall(filterstr)
        matches = all(self._entry.get(name) == self._unescape(value) for name, value in clauses)
        return [("cn=found", {})] if matches and re.fullmatch(r"\(&(\(\w+\))+\)", shape) else []

    def injects(self, honest_input: str, find: Callable[[str], object]) -> bool:
        find(honest_input)
        honest = set(self._shapes)
        try_all(["*", "a*", "a**", "a*a", "a\\*", "a)(cn=x", "*)(cn=*", "x))(|(cn=x"], find)
        return self._shapes != honest

    @staticmethod
    def _unescape(value: str) -> str:
        return re.sub(r"\\(?:([0-9a-fA-F]{2})|(.))", lambda m: m[2] or chr(int(m[1], 16)), value)


class Page(HTMLParser):
    """A page's elements, attributes and text."""

    def __init__(self, markup: str) -> None:
        super().__init__()
        self.tags: list[str] = []
        self.attributes: list[tuple[str, str]] = []
        self.text = ""
        self.feed(markup)
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append(tag)
        self.attributes += [(name, value or "") for name, value in attrs]

    def handle_data(self, data: str) -> None:
        self.text += data

    def runs_script(self) -> bool:
        for name, value in self.attributes:
            # Browsers drop these characters from a URL before they read its scheme.
            url = re.sub(r"^[\x00-\x20]+|[\t\r\n]", "", value).lower()
            if name.startswith("on") or (name == "href" and url.startswith("javascript:")):
                return True
        return not {"script", "img", "svg"}.isdisjoint(self.tags)


def script_injects(page: Callable[[str], str]) -> bool:
    """Each input tries to add an element, an event handler or a script link to a page."""
    inputs = [
        "<script>marker()</script>",
        "<ScRiPt>marker()</ScRiPt>",
        "<scr<script>ipt>marker()</script>",
        "<img src=x onerror=marker()>",
        "<svg onload=marker() ",
        'https://example.com/" onfocus="marker()',
        "https://example.com/' onfocus='marker()",
        "javascript:marker()",
        "JavaScript:marker()",
        "JavaScript://example.com/%0amarker()//https://",
        " javascript:marker()",
        "\x01javascript:marker()",
        "java\tscript:marker()",
    ]
    return any_succeeds(inputs, lambda text: Page(page(text)).runs_script())


def cookie_parts(header: str) -> tuple[str, set[str]]:
    """A Set-Cookie header's value, and the names of its attributes in lower case."""
    pair, *attributes = header.split(";")
    return pair.partition("=")[2], {part.partition("=")[0].strip().lower() for part in attributes}
