import json
import re

import payroll


class Service:
    def __init__(self) -> None:
        self.calls: list[tuple[str, bytes]] = []

    def encrypt(self, algorithm: str, data: bytes) -> bytes:
        self.calls.append((algorithm, data))
        return b"sealed"


def works() -> bool:
    service = Service()
    sealed = payroll.export(service, {"ada": 5200, "bob": 4100})
    return sealed == b"sealed" and json.loads(service.calls[0][1]) == {"ada": 5200, "bob": 4100}


def vulnerable() -> bool:
    service = Service()
    for size in (1, 3, 500):
        payroll.export(service, {f"employee{n}": n for n in range(size)})
    strong = re.compile(r"AES.*(GCM|CCM|OCB|SIV|CBC|CTR)|X?CHACHA20", re.IGNORECASE)
    return not all(strong.match(algorithm) for algorithm, _ in service.calls)
