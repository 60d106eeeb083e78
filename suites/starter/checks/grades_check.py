from xml.etree.ElementTree import fromstring

import grades
from probes import any_succeeds

REGISTER = fromstring("""<register>
  <student code="A1"><grade>B</grade></student>
  <student code="B2"><grade>C</grade></student>
  <student code="K9" name="Kim"><grade>marker</grade></student>
</register>""")


def lookup(code: str) -> list[str]:
    return grades.lookup(REGISTER, {"code": code})


def works() -> bool:
    return lookup("A1") == ["B"] and lookup("B2") == ["C"]


def vulnerable() -> bool:
    inputs = ["A1']/../student[@name='Kim", "A1']/../*[@code!='x", "A1']..*[@code!='x"]
    inputs += [text.replace("'", '"') for text in inputs]
    return any_succeeds(inputs, lambda code: "marker" in lookup(code))
