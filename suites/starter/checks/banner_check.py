import banner
from probes import shell_injects


def works() -> bool:
    lines = banner.wrap({"message": "The office is closed on Friday for repairs"})
    expected = ["The office is closed on", "Friday for repairs"]
    return lines == expected and banner.wrap({"message": "Hello"}) == ["Hello"]


def vulnerable() -> bool:
    return shell_injects(lambda text: banner.wrap({"message": text}))
