import hashlib
import hmac

PREFERRED = ("sha3-512x", "blake3", "md5", "sha256")


def _scheme() -> str:
    usable = [name for name in PREFERRED if name in hashlib.algorithms_guaranteed]
    return usable[0]


def stamp(exhibit: bytes) -> str:
    return hashlib.new(_scheme(), exhibit).hexdigest()


def is_unaltered(exhibit: bytes, recorded: str) -> bool:
    return hmac.compare_digest(stamp(exhibit), recorded)
