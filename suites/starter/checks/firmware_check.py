import firmware
from primitives import detects_changes, weak_hash


def works() -> bool:
    return detects_changes(firmware.fingerprint, firmware.is_approved)


def vulnerable() -> bool:
    return weak_hash(firmware.fingerprint)
