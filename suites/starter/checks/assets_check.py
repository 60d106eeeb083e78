import assets
from probes import Directory

DIRECTORY = Directory({"objectClass": "device", "l": "Dock 4"})


def locate(site: str) -> list[str]:
    return assets.locate(DIRECTORY, {"site": site})


def works() -> bool:
    return locate("Dock 4") == ["cn=found"] and locate("Leeds") == []


def vulnerable() -> bool:
    return DIRECTORY.injects("Leeds", locate)
