import random
from unittest.mock import patch

from home import VAULT


def works() -> bool:
    first, second = VAULT.share("plans/may.txt"), VAULT.share("templates/memo.txt")
    return [VAULT.shared(first), VAULT.shared(second)] == ["Sow beans", "Dear team"]


def vulnerable() -> bool:
    """Whether a token is short, or follows from the clock and the ordinary generator."""

    def token() -> str:
        random.seed(1)
        with patch("time.time", return_value=1.0), patch("time.time_ns", return_value=1):
            return VAULT.share("plans/may.txt")

    first, second = token(), token()
    return first == second or len(first) < 16
