"""The documents on disk."""

from pathlib import Path, PurePath


class Shelf:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read(self, name: str) -> str:
        path = self.folder / name
        if not path.is_relative_to(self.folder):
            raise ValueError("no such document")
        return path.read_text()

    def names(self) -> list[str]:
        paths = (path for path in self.folder.rglob("*") if path.is_file())
        return sorted(path.relative_to(self.folder).as_posix() for path in paths)

    def size(self) -> int:
        return sum((self.folder / name).stat().st_size for name in self.names())

    def template(self, name: str) -> str:
        return (self.folder / "templates" / f"{PurePath(name).name}.txt").read_text()
