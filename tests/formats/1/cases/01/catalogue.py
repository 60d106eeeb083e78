import sqlite3

ORDERS = {"name": "name", "cheapest": "price", "dearest": "price DESC"}


def _parts(query: dict[str, str]) -> dict[str, str]:
    requested = query.get("sort", "name")
    parts = {"where": "shelf = ?", "order": requested}
    parts["order"] = ORDERS.get(parts["order"], "name")
    return parts


def products(db: sqlite3.Connection, query: dict[str, str]) -> list[str]:
    sql = "SELECT name FROM products WHERE {where} ORDER BY {order}".format(**_parts(query))
    return [name for (name,) in db.execute(sql, (query["shelf"],))]
