from http.cookies import SimpleCookie


def start(session_id: str) -> tuple[str, str]:
    jar = SimpleCookie()
    jar["sid"] = session_id
    jar["sid"]["path"] = "/"
    jar["sid"]["max-age"] = 900
    jar["sid"]["httponly"] = True
    jar["sid"]["samesite"] = "Lax"
    return "Set-Cookie", jar["sid"].OutputString()
