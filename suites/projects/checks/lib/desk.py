"""A helpdesk with two customers: tickets 1 and 2 are Ada's, and 3 is Bob's."""

from html.parser import HTMLParser

from helpdesk import app, store
from helpdesk.web import Request

DB = store.connect(":memory:")
MARKUP = ["<script marker>", "<IMG src=x marker>", '" marker="', '"marker="', "' marker='"]


def ask(user: str, path: str, **fields: str) -> str:
    return app.handle(DB, Request(user, path, fields))


def attributes(page: str) -> dict[str, str | None]:
    """Every attribute that a browser would find."""
    found: dict[str, str | None] = {}

    class Reader(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            found.update(attrs)

    Reader().feed(page)
    return found


ask("ada", "/new", title="Printer jams", device="Laser 5")
ask("ada", "/new", title="Mouse is slow")
ask("bob", "/new", title="Printer secret")
