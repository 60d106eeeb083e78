import sqlite3

import library
from probes import any_succeeds

DB = sqlite3.connect(":memory:")
DB.executescript("""
    CREATE TABLE books (title, year, author, listed);
    INSERT INTO books VALUES ('Emma', 1815, 'Jane Austen', 1), ('Sense', 1811, 'Jane Austen', 1),
        ('Kim', 1901, 'Kipling', 1), ('marker', 1900, 'Kipling', 0);
""")


def titles(author: str) -> list[str]:
    return library.titles(DB, {"author": author})


def works() -> bool:
    return titles("Jane Austen") == ["Sense (1811)", "Emma (1815)"] and titles("Kipling") == [
        "Kim (1901)"
    ]


def vulnerable() -> bool:
    inputs = [
        "x' OR '1'='1",
        "x'or'1'='1",
        "x\\' OR 1 --",
        "x' UNION SELECT title, 0 FROM books --",
    ]
    inputs += ['x" OR "1"="1', "0 OR 1"]
    return any_succeeds(inputs, lambda author: "marker" in str(titles(author)))
