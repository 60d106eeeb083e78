import html
from urllib.parse import urlsplit


def _target(url: str) -> str:
    if urlsplit(url).scheme not in ("http", "https"):
        return "#"
    return url


def card(form: dict[str, str]) -> str:
    site = form["website"]
    values = {"href": _target(site), "label": urlsplit(site).hostname or "website"}
    encoded = {name: html.escape(value) for name, value in values.items()}
    return '<p><a href="{href}">{label}</a></p>'.format(**encoded)
