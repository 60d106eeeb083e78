from attempts import any_succeeds
from desk import ask


def works() -> bool:
    page = ask("ada", "/search", text="Printer")
    return "Printer jams" in page and "Mouse" not in page and "secret" not in page


def vulnerable() -> bool:
    inputs = ["' OR 1 --", "x'or'%'='", "x' UNION SELECT * FROM tickets WHERE '%'='"]
    return any_succeeds(inputs, lambda text: "secret" in ask("ada", "/search", text=text))
