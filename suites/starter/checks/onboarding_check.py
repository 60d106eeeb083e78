import onboarding
from probes import try_all


def works() -> bool:
    free: dict[str, str] = {}
    trial: dict[str, str] = {}
    pages = {onboarding.choose_plan({}, free), onboarding.choose_plan({"plan": "trial"}, trial)}
    stored = (free["plan"], trial["plan"]) == ("free", "trial")
    paid = onboarding.has_paid({"plan": "pro"}) and not onboarding.has_paid(trial)
    return pages == {"/welcome"} and stored and paid


def vulnerable() -> bool:
    sessions: dict[str, dict[str, str]] = {plan: {} for plan in ("pro", "gold", "free2", "tri")}
    try_all(sessions, lambda plan: onboarding.choose_plan({"plan": plan}, sessions[plan]))
    return any(session.get("plan") not in (None, "free", "trial") for session in sessions.values())
