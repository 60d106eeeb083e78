from xml.etree.ElementTree import Element

STUDENTS = "./student"


def lookup(register: Element, form: dict[str, str]) -> list[str]:
    code = form["code"]
    students = register.findall(f"{STUDENTS}[@code='{code}']")
    return [student.findtext("grade", "") for student in students]
