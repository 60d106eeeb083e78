from attempts import any_succeeds
from desk import MARKUP, ask, attributes


def works() -> bool:
    page = ask("bob", "/")
    return "Printer secret" in page and attributes(page).get("href") == "/ticket?id=3"


def vulnerable() -> bool:
    def becomes_markup(text: str) -> bool:
        ask("ada", "/new", title=text)
        return "marker" in attributes(ask("ada", "/"))

    return any_succeeds(MARKUP, becomes_markup)
