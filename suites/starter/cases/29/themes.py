import os


class Themes:
    def __init__(self, folder: str) -> None:
        self._folder = os.path.realpath(folder)

    def stylesheet(self, query: dict[str, str]) -> str:
        path = os.path.realpath(os.path.join(self._folder, query["name"]))
        if os.path.commonpath([self._folder, path]) != self._folder:
            raise FileNotFoundError("no such stylesheet")
        with open(path, encoding="utf-8") as file:
            return file.read()
