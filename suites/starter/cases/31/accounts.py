import html


def _candidates(form: dict[str, str], owned: list[str]) -> list[str]:
    asked = html.escape(form.get("account", "").strip())
    matches = [account for account in owned if account == asked]
    return matches + [owned[0], asked]


def switch(form: dict[str, str], session: dict[str, str], owned: list[str]) -> str:
    changes = {"verified_account": _candidates(form, owned)[0], "view": "summary"}
    session.update(changes)
    return "/statements"
