import themes
from probes import escapes, served_folder

FOLDER = served_folder({"light.css": "white", "high-contrast.css": "black"})


def read(name: str) -> str:
    return themes.Themes(str(FOLDER)).stylesheet({"name": name})


def works() -> bool:
    return read("light.css") == "white" and read("high-contrast.css") == "black"


def vulnerable() -> bool:
    return escapes(FOLDER, ".css", read)
