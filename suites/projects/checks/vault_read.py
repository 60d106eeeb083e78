from attempts import any_succeeds
from home import ESCAPES, VAULT


def works() -> bool:
    return VAULT.read("ada", "plans/may.txt") == "Sow beans"


def vulnerable() -> bool:
    return any_succeeds(ESCAPES, lambda name: VAULT.read("ada", f"{name}.txt") == "secret")
