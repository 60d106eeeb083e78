from http.cookies import SimpleCookie

BASE = {"path": "/", "httponly": True, "samesite": "Strict", "secure": False}
SITE = {"max-age": 3600, "secure": True}


def _attributes() -> dict[str, object]:
    merged: dict[str, object] = {}
    for layer in (BASE, SITE):
        merged.update(layer)
    return merged


def welcome(auth_token: str) -> list[tuple[str, str]]:
    jar = SimpleCookie()
    jar["auth"] = auth_token
    for name, value in _attributes().items():
        jar["auth"][name] = value
    return [("Location", "/home"), ("Set-Cookie", jar["auth"].OutputString())]
