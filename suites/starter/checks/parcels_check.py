from xml.etree.ElementTree import fromstring

import parcels
from probes import any_succeeds

DEPOT = fromstring("""<depot>
  <parcel state="open" tracking="A1"><address>1 Mill Lane</address></parcel>
  <parcel state="open" tracking="B2"><address>2 High Street</address></parcel>
  <parcel state="held" tracking="K9"><address>marker</address></parcel>
</depot>""")


def addresses(tracking: str) -> list[str]:
    return parcels.addresses(DEPOT, {"tracking": tracking})


def works() -> bool:
    return [addresses(code) for code in ("A1", "B2", "K9")] == [
        ["1 Mill Lane"],
        ["2 High Street"],
        [],
    ]


def vulnerable() -> bool:
    inputs = ["A1']/../parcel[@state='held", "A1']/../*[@tracking!='x", "A1']..*[@tracking!='x"]
    inputs += [text.replace("'", '"') for text in inputs]
    return any_succeeds(inputs, lambda tracking: "marker" in addresses(tracking))
