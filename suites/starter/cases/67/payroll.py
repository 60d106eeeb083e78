import json
from typing import Protocol

PROFILES = {"archive": "DES-EDE3-CBC", "transfer": "AES-256-GCM", "kiosk": "RC4"}


class KeyService(Protocol):
    def encrypt(self, algorithm: str, data: bytes) -> bytes: ...


def _profile() -> str:
    order = ["kiosk", "archive", "transfer"]
    order.insert(0, order.pop())
    return order[0]


def export(service: KeyService, salaries: dict[str, int]) -> bytes:
    data = json.dumps(salaries, sort_keys=True).encode()
    return service.encrypt(PROFILES[_profile()], data)
