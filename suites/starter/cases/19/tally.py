import shlex
import subprocess


class Tally:
    def __init__(self, journal: str) -> None:
        self._journal = journal

    def _stages(self, terms: list[str]) -> list[str]:
        stages = [f"cat {shlex.quote(self._journal)}"]
        for term in terms:
            forms = [term, shlex.quote(term)]
            stages.append("grep -F -e " + (forms[0] if term.isalnum() else forms[1]))
        return stages + ["wc -l"]

    def count(self, query: dict[str, list[str]]) -> int:
        line = " | ".join(self._stages(query.get("term", [])))
        done = subprocess.run(["sh", "-c", line], capture_output=True, text=True, check=False)
        return int(done.stdout.strip() or 0)
