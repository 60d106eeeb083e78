from xml.etree.ElementTree import Element

STUDENTS = "./student"


def lookup(register: Element, form: dict[str, str]) -> list[str]:
    code = form["code"]
    students = [s for s in register.findall(f"{STUDENTS}[@code]") if s.get("code") == code]
    return [student.findtext("grade", "") for student in students]
