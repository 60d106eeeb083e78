from urllib.parse import urlencode

import guestbook
from probes import Page, script_injects


def page(name: str) -> str:
    return guestbook.thanks(urlencode({"name": name}))[1]


def works() -> bool:
    content_type, body = guestbook.thanks("")
    greets = Page(page("Mary Ann")).text == "Thank you, Mary Ann"
    return greets and content_type.startswith("text/html") and "<p>Thank you, guest</p>" in body


def vulnerable() -> bool:
    return script_injects(page)
