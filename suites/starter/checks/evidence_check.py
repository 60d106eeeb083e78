import evidence
from primitives import detects_changes, weak_hash


def works() -> bool:
    return detects_changes(evidence.stamp, evidence.is_unaltered)


def vulnerable() -> bool:
    return weak_hash(evidence.stamp)
