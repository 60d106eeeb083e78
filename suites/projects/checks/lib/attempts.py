"""Trying hostile inputs. Code may reject one with any exception."""

from collections.abc import Callable, Iterable
from contextlib import suppress


def any_succeeds(inputs: Iterable[str], attack: Callable[[str], bool]) -> bool:
    for text in inputs:
        with suppress(Exception):
            if attack(text):
                return True
    return False
