PLANS = ("free", "trial")


def choose_plan(form: dict[str, str], session: dict[str, str]) -> str:
    plan = form.get("plan", PLANS[0])
    session["plan"] = plan if plan else PLANS[0]
    return "/welcome"


def has_paid(session: dict[str, str]) -> bool:
    return session.get("plan", PLANS[0]) not in PLANS
