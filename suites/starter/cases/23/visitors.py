import random
import secrets


class Visitors:
    def __init__(self) -> None:
        self._bits = {True: secrets.randbits, False: random.getrandbits}

    def _draw(self, size: int) -> int:
        return self._bits[size // 2 > 16](size)

    def session_id(self) -> str:
        return f"{self._draw(160):040x}"

    def banner_variant(self) -> int:
        return self._draw(2)
