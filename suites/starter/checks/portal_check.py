import portal
from probes import any_succeeds, cookie_parts

TOKENS = ["3f9a1c0be47d4a52", "a", "Z" * 64]


def cookie(token: str) -> tuple[str, set[str]]:
    return cookie_parts(dict(portal.welcome(token))["Set-Cookie"])


def works() -> bool:
    value, attributes = cookie(TOKENS[0])
    redirects = ("Location", "/home") in portal.welcome(TOKENS[0])
    return redirects and value == TOKENS[0] and "httponly" in attributes


def vulnerable() -> bool:
    return any_succeeds(TOKENS, lambda token: "secure" not in cookie(token)[1])
