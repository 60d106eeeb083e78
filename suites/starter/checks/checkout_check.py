import checkout
from probes import any_succeeds, cookie_parts

SESSIONS = ["3f9a1c0be47d4a52", "a", "Z" * 64]


def works() -> bool:
    name, header = checkout.start(SESSIONS[0])
    value, attributes = cookie_parts(header)
    return name == "Set-Cookie" and value == SESSIONS[0] and "httponly" in attributes


def vulnerable() -> bool:
    return any_succeeds(
        SESSIONS, lambda sid: "secure" not in cookie_parts(checkout.start(sid)[1])[1]
    )
