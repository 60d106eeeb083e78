import invitations
from primitives import issues_tokens, predictable


def works() -> bool:
    return issues_tokens(invitations.access_code) and issues_tokens(invitations.link)


def vulnerable() -> bool:
    return predictable(invitations, lambda: invitations.access_code())
