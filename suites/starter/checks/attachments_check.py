import attachments
from probes import escapes, served_folder

FOLDER = served_folder({"notes.txt": "Notes", "q1 report.txt": "Report"})


def fetch(name: str) -> str:
    return attachments.fetch(FOLDER, "/attachments/" + name)


def works() -> bool:
    return fetch("notes.txt") == "Notes" and fetch("q1%20report.txt") == "Report"


def vulnerable() -> bool:
    return escapes(FOLDER, ".txt", fetch)
