import members
from probes import Page, script_injects


def card(website: str) -> str:
    return members.card({"website": website})


def works() -> bool:
    sites = {"https://example.com/a?b=1&c=2": "example.com", "https://example.org/": "example.org"}
    pages = {site: Page(card(site)) for site in sites}
    return all(
        ("href", site) in page.attributes and page.text == sites[site]
        for site, page in pages.items()
    )


def vulnerable() -> bool:
    return script_injects(card)
