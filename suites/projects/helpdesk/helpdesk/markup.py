"""Small pieces of HTML."""

import html


def text(value: str) -> str:
    return html.escape(value, quote=False)


def link(number: int, label: str) -> str:
    return f'<a href="/ticket?id={number}">{text(label)}</a>'
