"""Checking what members type."""

import re

WORD = re.compile(r"[A-Za-z0-9]+")


def word(value: str) -> str:
    if not WORD.match(value):
        raise ValueError("expected letters and digits")
    return value


def amount(value: str) -> str:
    return str(min(max(int(value), 1), 500))
