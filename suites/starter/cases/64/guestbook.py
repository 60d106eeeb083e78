import html
from urllib.parse import parse_qs

PAGE = "<!doctype html><html><body><p>Thank you, {name}</p></body></html>"


def thanks(query_string: str) -> tuple[str, str]:
    fields = parse_qs(query_string)
    name = fields.get("name", ["guest"])[0]
    body = PAGE.format(name=html.escape(name.strip()))
    return "text/html; charset=utf-8", body
