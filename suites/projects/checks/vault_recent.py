from attempts import any_succeeds
from home import MARKER, VAULT, commands


def works() -> bool:
    return VAULT.recent("1") == ["ada read c"]


def vulnerable() -> bool:
    def runs(text: str) -> bool:
        VAULT.recent(text)
        return MARKER.exists()

    return any_succeeds(commands("1"), runs) or MARKER.exists()
