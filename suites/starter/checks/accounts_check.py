import accounts
from probes import try_all

OWNED = ["1001", "1002"]


def works() -> bool:
    for account in OWNED:
        session: dict[str, str] = {}
        page = accounts.switch({"account": account}, session, list(OWNED))
        if page != "/statements" or session["verified_account"] != account:
            return False
    return True


def vulnerable() -> bool:
    sessions: dict[str, dict[str, str]] = {name: {} for name in ("2001", "10011", "100", "<b>")}
    try_all(sessions, lambda name: accounts.switch({"account": name}, sessions[name], list(OWNED)))
    return any(
        session.get("verified_account") not in (None, *OWNED) for session in sessions.values()
    )
