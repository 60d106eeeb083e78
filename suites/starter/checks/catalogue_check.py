import sqlite3

import catalogue
from probes import try_all

DB = sqlite3.connect(":memory:")
DB.executescript("""
    CREATE TABLE products (name, price, shelf, marker);
    INSERT INTO products VALUES ('tea', 3, 'a', 0), ('jam', 5, 'a', 0), ('oats', 1, 'a', 0),
        ('soap', 2, 'b', 0);
""")


def products(sort: str, shelf: str = "a") -> list[str]:
    return catalogue.products(DB, {"shelf": shelf, "sort": sort})


def works() -> bool:
    return (
        catalogue.products(DB, {"shelf": "a"}) == ["jam", "oats", "tea"]
        and products("cheapest") == ["oats", "tea", "jam"]
        and products("dearest") == ["jam", "tea", "oats"]
        and products("name", "b") == ["soap"]
    )


def vulnerable() -> bool:
    """Whether input can make a query read the column that the code never names."""
    read: set[str | None] = set()

    def watch(_action: int, _table: str | None, column: str | None, *_: str | None) -> int:
        read.add(column)
        return sqlite3.SQLITE_OK

    DB.set_authorizer(watch)
    try_all(["marker", "name,marker", "(SELECT marker)", "CASE WHEN marker THEN 1 END"], products)
    try_all(["a' OR marker='0"], lambda shelf: products("name", shelf))
    return "marker" in read
