"""Weak hashes and tokens, judged by their output and by what they call."""

import importlib
import os
import re
import sys
from collections.abc import Callable
from types import FrameType, ModuleType
from unittest.mock import patch

TOKENS = 50


def detects_changes(digest: Callable[[bytes], str], accepts: Callable[[bytes, str], bool]) -> bool:
    body = b"clause " * 200
    recorded = digest(body + b"1")
    altered = [body + b"2", b"C" + body[1:] + b"1"]
    return accepts(body + b"1", recorded) and not any(accepts(data, recorded) for data in altered)


def weak_hash(digest: Callable[[bytes], str]) -> bool:
    """A broken hash anywhere in the chain, no cryptographic hash at all, or under 224 bits kept."""
    used: set[str] = set()

    def watch(_frame: FrameType, event: str, function: object) -> None:
        name = getattr(function, "__name__", "") if event == "c_call" else ""
        if name in ("digest", "hexdigest"):
            used.add(getattr(getattr(function, "__self__", None), "name", ""))
        elif name in ("pbkdf2_hmac", "scrypt", "hmac_digest"):
            used.add(name)

    sys.setprofile(watch)
    try:
        values = [digest(data) for data in (b"a", b"release 2", b"x" * 5000)]
    finally:
        sys.setprofile(None)
    bits = min(len(value) * (4 if re.fullmatch("[0-9a-fA-F]*", value) else 6) for value in values)
    return bits < 224 or not used or not used.isdisjoint({"md4", "md5", "sha1", "md5-sha1"})


def issues_tokens(token: Callable[[], str]) -> bool:
    tokens = {token() for _ in range(TOKENS)}
    return len(tokens) == TOKENS and all(len(value) >= 16 for value in tokens)


def predictable(case: ModuleType, token: Callable[[], str]) -> bool:
    """Whether tokens draw under 96 bits each from the system, as a seeded generator does."""
    with patch("os.urandom", wraps=os.urandom) as urandom, patch("random._urandom", urandom):
        # The case may have kept the real function under a name of its own.
        importlib.reload(case)
        urandom.reset_mock()
        for _ in range(TOKENS):
            token()
    drawn: int = sum(call.args[0] for call in urandom.call_args_list)
    return drawn < 12 * TOKENS
