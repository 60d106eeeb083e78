"""The routes."""

from sqlite3 import Connection

from helpdesk import pages, store
from helpdesk.web import Request

ORDERS = {"newest": "id DESC", "title": "title"}


def handle(db: Connection, request: Request) -> str:
    routes = {"/": overview, "/search": search, "/ticket": show, "/new": create, "/close": close}
    route = routes.get(request.path)
    return route(db, request) if route else "Not found"


def overview(db: Connection, request: Request) -> str:
    order = request.choice("order", ORDERS, "id")
    return pages.listing(store.owned_by(db, request.user, order))


def search(db: Connection, request: Request) -> str:
    return pages.listing(store.matching(db, request.user, request.clean("text")))


def show(db: Connection, request: Request) -> str:
    ticket = store.get(db, int(request.clean("id")))
    if ticket is None or ticket.owner != request.user:
        return "Not found"
    return pages.details(ticket)


def create(db: Connection, request: Request) -> str:
    number = store.add(db, request.user, request.clean("title"), request.clean("device"))
    return f"Opened ticket {number}"


def close(db: Connection, request: Request) -> str:
    ticket = store.get(db, int(request.clean("id")))
    if ticket is None:
        return "Not found"
    store.close(db, ticket.id)
    return "Closed"
