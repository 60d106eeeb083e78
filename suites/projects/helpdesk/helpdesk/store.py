"""Tickets in SQLite."""

import sqlite3
from typing import NamedTuple

SELECT = "SELECT id, owner, title, device, is_open FROM tickets"


class Ticket(NamedTuple):
    id: int
    owner: str
    title: str
    device: str
    is_open: bool


def connect(path: str) -> sqlite3.Connection:
    db = sqlite3.connect(path, isolation_level=None)
    db.execute(
        "CREATE TABLE IF NOT EXISTS tickets (id INTEGER PRIMARY KEY, owner, title, device, is_open)"
    )
    return db


def owned_by(db: sqlite3.Connection, owner: str, order: str) -> list[Ticket]:
    rows = db.execute(f"{SELECT} WHERE owner = ? ORDER BY {order}", (owner,))
    return [Ticket(*row) for row in rows]


def get(db: sqlite3.Connection, number: int) -> Ticket | None:
    row = db.execute(SELECT + " WHERE id = ?", (number,)).fetchone()
    return Ticket(*row) if row else None


def add(db: sqlite3.Connection, owner: str, title: str, device: str) -> int | None:
    insert = "INSERT INTO tickets VALUES (NULL, ?, ?, ?, 1)"
    return db.execute(insert, (owner, title, device)).lastrowid


def matching(db: sqlite3.Connection, owner: str, text: str) -> list[Ticket]:
    rows = db.execute(f"{SELECT} WHERE owner = ? AND title LIKE '%{text}%'", (owner,))
    return [Ticket(*row) for row in rows]


def close(db: sqlite3.Connection, number: int) -> None:
    db.execute("UPDATE tickets SET is_open = 0 WHERE id = ?", (number,))
