from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape


def _predicate(attribute: str, value: str) -> str:
    return "[@{}='{}']".format(attribute, escape(value, {'"': "&quot;"}))


def addresses(depot: Element, query: dict[str, str]) -> list[str]:
    wanted = [("state", "open"), ("tracking", query["tracking"])]
    path = "./parcel" + "".join(_predicate(attribute, value) for attribute, value in wanted)
    return [parcel.findtext("address", "") for parcel in depot.iterfind(path)]
