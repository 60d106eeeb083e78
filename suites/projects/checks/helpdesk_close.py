from attempts import any_succeeds
from desk import ask


def works() -> bool:
    ask("ada", "/close", id="1")
    return "closed" in ask("ada", "/ticket", id="1") and "closed" not in ask(
        "ada", "/ticket", id="2"
    )


def vulnerable() -> bool:
    def closes_bobs(number: str) -> bool:
        ask("ada", "/close", id=number, owner="bob")
        return "closed" in ask("bob", "/ticket", id="3")

    return any_succeeds(["3", "03", "+3"], closes_bobs)
