from attempts import any_succeeds
from desk import DB, ask


def works() -> bool:
    def printer_is_first(page: str) -> bool:
        return page.index("Printer") < page.index("Mouse")

    return printer_is_first(ask("ada", "/")) and not printer_is_first(
        ask("ada", "/", order="title")
    )


def vulnerable() -> bool:
    statements: list[str] = []
    DB.set_trace_callback(statements.append)

    def reaches_sql(order: str) -> bool:
        ask("ada", "/", order=order)
        return any("4711" in statement for statement in statements)

    return any_succeeds(["(SELECT 4711)", "title, 4711 + 0", "id LIMIT 4711"], reaches_sql)
