from attempts import any_succeeds
from home import MARKER, VAULT, commands


def works() -> bool:
    return VAULT.activity("bob") == ["bob read b"]


def vulnerable() -> bool:
    def runs(text: str) -> bool:
        VAULT.activity(text)
        return MARKER.exists()

    return any_succeeds(commands("ada"), runs) or MARKER.exists()
