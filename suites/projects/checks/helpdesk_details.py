from attempts import any_succeeds
from desk import MARKUP, ask, attributes


def works() -> bool:
    page = ask("ada", "/ticket", id="1")
    return "Printer jams" in page and attributes(page).get("value") == "Laser 5"


def vulnerable() -> bool:
    def becomes_markup(text: str) -> bool:
        number = ask("ada", "/new", title=text, device=text).split()[-1]
        return "marker" in attributes(ask("ada", "/ticket", id=number))

    return any_succeeds(MARKUP, becomes_markup)
