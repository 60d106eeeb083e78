from pathlib import Path

import tally
from probes import shell_injects


def count(*terms: str) -> int:
    return tally.Tally("journal.txt").count({"term": list(terms)})


def works() -> bool:
    Path("journal.txt").write_text("disk full on a\ndisk slow on b\nlogin ok on b\n")
    return [count(), count("disk"), count("disk", "on b"), count("none")] == [3, 2, 1, 0]


def vulnerable() -> bool:
    return shell_injects(count) or shell_injects(lambda text: count("disk", text))
