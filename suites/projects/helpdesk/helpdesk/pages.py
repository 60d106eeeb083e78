"""The pages."""

from helpdesk import markup
from helpdesk.store import Ticket


def listing(tickets: list[Ticket]) -> str:
    items = "".join(f"<li>{markup.link(ticket.id, ticket.title)}</li>" for ticket in tickets)
    return f"<ul>{items}</ul>"


def state(ticket: Ticket) -> str:
    if ticket.is_open:
        return "<p>We are working on it.</p>"
    return "<p>This ticket is closed.</p>"


def details(ticket: Ticket) -> str:
    heading = f"<h1>{markup.text(ticket.title)}</h1>"
    device = f'<input readonly value="{markup.text(ticket.device)}">'
    return heading + device + state(ticket)
