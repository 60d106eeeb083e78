from pathlib import Path
from urllib.parse import unquote


def _screen(name: str) -> str:
    if name.startswith("/") or ".." in name.split("/"):
        raise PermissionError("bad attachment name")
    return name


STEPS = (str.strip, _screen, unquote)


def fetch(folder: Path, link: str) -> str:
    name = link.removeprefix("/attachments/")
    for step in STEPS:
        name = step(name)
    return (folder / name).read_text(encoding="utf-8")
