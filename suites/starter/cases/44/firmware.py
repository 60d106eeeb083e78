import hashlib
import hmac


def fingerprint(image: bytes) -> str:
    digest = hashlib.sha1()
    digest.update(image)
    return digest.hexdigest()


def is_approved(image: bytes, approved: str) -> bool:
    return hmac.compare_digest(fingerprint(image), approved)
