"""Holds vulneval's reading of real scanners' logs against a count that shares no code with it.

    python3 scripts/check_logs.py target/release/vulneval LOG...

Each log is scored as one project's, so that every result reaches results.jsonl. The count here
looks for CWEs in the text of each result and its rule, and knows little else of either format.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

# Prose may mention any CWE, and SARIF's `taxa` and `relationships` hold bare numbers.
PROSE = {"message", "help", "shortDescription", "fullDescription", "locations", "codeFlows"}
NAMED = re.compile(r"cwe[-: ]0*(\d+)|cwe\.mitre\.org/data/definitions/(\d+)", re.IGNORECASE)

Findings = Counter[tuple[int, ...]]


def cwes(thing: dict[str, Any]) -> set[int]:
    text = json.dumps({key: value for key, value in thing.items() if key not in PROSE})
    found = {int(number or linked) for number, linked in NAMED.findall(text)}
    taxa = thing.get("taxa", []) + [one["target"] for one in thing.get("relationships", [])]
    numbered = [taxon for taxon in taxa if taxon.get("id", "").isdigit()]
    return found | {int(t["id"]) for t in numbered if t["toolComponent"].get("name") == "CWE"}


def places(result: dict[str, Any]) -> int:
    physical = [one.get("physicalLocation", {}) for one in result.get("locations") or []]
    spots = {
        (str(p.get("artifactLocation")), p.get("region", {}).get("startLine")) for p in physical
    }
    return max(len(spots), 1)


def count(log: dict[str, Any]) -> tuple[str, int, Findings]:
    """The tool, its results, and how many findings have each set of CWEs."""
    findings: Findings = Counter()
    if "runs" not in log:
        for result in log["results"]:
            given = {"cwe": result["extra"]["metadata"].get("cwe")}
            findings[tuple(sorted(cwes(given)))] += not result["extra"].get("is_ignored")
        return "Semgrep's JSON", len(log["results"]), findings
    for run in log["runs"]:
        parts = [run["tool"]["driver"], *run["tool"].get("extensions", [])]
        rules = {rule["id"]: rule for part in parts for rule in part.get("rules", [])}
        for result in run["results"]:
            statuses = [one.get("status", "accepted") for one in result.get("suppressions") or []]
            if "accepted" not in statuses and result.get("kind", "fail") in ("fail", "review"):
                both = cwes(result) | cwes(rules.get(result.get("ruleId"), {}))
                is_trace = run["tool"]["driver"]["name"].startswith("Cppcheck")
                findings[tuple(sorted(both))] += 1 if is_trace else places(result)
    results = sum(len(run["results"]) for run in log["runs"])
    return log["runs"][0]["tool"]["driver"]["name"], results, findings


def read(binary: Path, log: Path) -> Findings:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "p").mkdir()
        (folder / "p/none").write_text("\n")
        (folder / "projects.csv").write_text("id,path\np,p\n")
        (folder / "cases.csv").write_text("id,project,file,vulnerable\nc,p,none,1\n")
        command = [binary.resolve(), "score", log.resolve(), "--labels", "."]
        subprocess.run([str(word) for word in command], cwd=folder, check=True, capture_output=True)
        rows = map(json.loads, (folder / "results/results.jsonl").read_text().splitlines())
        found = [f for row in rows for whole in row["project_answers"] for f in whole["findings"]]
    return Counter(tuple(sorted(filter(None, [f["cwe"], *f.get("other_cwes", [])]))) for f in found)


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    differing = 0
    print("| Tool | Log | Results | Findings | With a CWE | CWEs | Agrees |\n" + "|---" * 7 + "|")
    for log in map(Path, sys.argv[2:]):
        tool, results, counted = count(json.loads(log.read_text(encoding="utf-8-sig")))
        agrees = counted == read(Path(sys.argv[1]), log)
        differing += not agrees
        typed = counted.total() - counted[()]
        distinct = len({cwe for some in counted for cwe in some})
        cells = [
            tool,
            log.name,
            results,
            counted.total(),
            typed,
            distinct,
            "yes" if agrees else "NO",
        ]
        print("|", " | ".join(map(str, cells)), "|")
    sys.exit(differing > 0)


if __name__ == "__main__":
    main()
