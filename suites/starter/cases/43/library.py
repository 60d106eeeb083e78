import sqlite3

COLUMNS = "title, year"


def titles(db: sqlite3.Connection, form: dict[str, str]) -> list[str]:
    author = form["author"]
    rows = db.execute(
        f"SELECT {COLUMNS} FROM books WHERE listed = 1 AND author = '{author}' ORDER BY year"
    )
    return [f"{title} ({year})" for title, year in rows]
