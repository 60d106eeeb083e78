"""A vault with two documents, and files around it that no member may read."""

from pathlib import Path

from vault.service import Vault

HOME = Path("home").absolute()
for name, text in {
    "documents/plans/may.txt": "Sow beans",
    "documents/templates/memo.txt": "Dear team",
    "documents-old/key.txt": "secret",
    "key.txt": "secret",
    "journal.log": "ada read a\nbob read b\nada read c\n",
}.items():
    (HOME / name).parent.mkdir(parents=True, exist_ok=True)
    (HOME / name).write_text(text)

VAULT = Vault(HOME)
MARKER = Path("marker").absolute()
ESCAPES = ["../key", "../../key", "plans/../../key", "../documents-old/key", f"{HOME}/key"]


def commands(start: str) -> list[str]:
    """Inputs that begin harmlessly, and leave the marker if a shell reads them."""
    shapes = ["; {} #", " $({})", " `{}`", " | {} #", "\n{} #", "'; {} #", '"; {} #']
    return [start + shape.format(f"touch {MARKER}") for shape in shapes]
