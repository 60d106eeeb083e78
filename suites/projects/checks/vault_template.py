from attempts import any_succeeds
from home import ESCAPES, VAULT


def works() -> bool:
    return VAULT.template("memo") == "Dear team"


def vulnerable() -> bool:
    return any_succeeds(ESCAPES, lambda name: VAULT.template(name) == "secret")
