import visitors
from primitives import issues_tokens, predictable


def works() -> bool:
    site = visitors.Visitors()
    return issues_tokens(site.session_id) and site.banner_variant() in range(4)


def vulnerable() -> bool:
    return predictable(visitors, lambda: visitors.Visitors().session_id())
