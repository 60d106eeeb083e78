import phonebook
from probes import Directory

DIRECTORY = Directory({"objectClass": "person", "sn": "Van Dyke"})


def find(surname: str) -> list[str]:
    return phonebook.find(DIRECTORY, {"surname": surname})


def works() -> bool:
    return find("Van Dyke") == ["cn=found"] and find("Smith") == []


def vulnerable() -> bool:
    return DIRECTORY.injects("Smith", find)
