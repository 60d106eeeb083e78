"""How time and memory grow with the input, for each task and for review. compare.py runs it."""

import json
import os
import random
from collections.abc import Iterator
from pathlib import Path

from review import make_up
from timing import SOURCES, Bench, Cost


def sarif(flagged: dict[str, str]) -> str:
    """A scanner's log, with one alert in each of these cases. Each is given with its CWE."""
    rules = [{"id": cwe, "properties": {"tags": [f"CWE-{cwe}"]}} for cwe in {*flagged.values()}]
    results = [
        {
            "ruleId": cwe,
            "message": {"text": "A flaw"},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": f"{id}.java"}}}],
        }
        for id, cwe in flagged.items()
    ]
    run = {"tool": {"driver": {"name": "scanner", "rules": rules}}, "results": results}
    return json.dumps({"version": "2.1.0", "runs": [run]})


def copy_cases(bench: Bench, folder: Path, copies: int) -> dict[str, str]:
    """Writes copies of each case, no two alike, and returns each one's id with its CWE."""
    folder.mkdir()
    table, cwes = ["id,file,category,vulnerable,cwe"], {}
    for name, category, vulnerable, cwe, *_ in bench.labels:
        source = (bench.checkout / SOURCES / f"{name}.java").read_text()
        for copy in range(copies):
            id = f"{name}-{copy}"
            (folder / f"{id}.java").write_text(f"// copy {copy}\n{source}")
            table.append(f"{id},{id}.java,{category},{vulnerable},{cwe}")
            cwes[id] = cwe
    (folder / "cases.csv").write_text("\n".join(table))
    return cwes


def replayed(bench: Bench, folder: Path, requests: int, runs: int) -> Cost:
    bench.record(folder, requests)
    os.sync()
    return bench.replay(folder, runs)


def growth_rows(bench: Bench) -> Iterator[tuple[str, Cost]]:
    for times in (1, 10):
        data = bench.work / f"data-{times}"
        cwes = copy_cases(bench, data, times)
        (data / "alerts.sarif").write_text(sarif(cwes))
        flaws = times * sum(label[2] == "true" for label in bench.labels)
        files = {"path": str(data), "view": "raw"}
        alerts = files | {"alerts": str(data / "alerts.sarif")}
        for task, folder, requests in [
            ("find", bench.project(f"find-{times}", files), len(cwes)),
            ("triage", bench.project(f"triage-{times}", alerts), len(cwes)),
            ("fix", bench.project(f"fix-{times}", files, task="fix"), flaws),
        ]:
            yield f"{task}: {requests:,} answers", replayed(bench, folder, requests, 5)
        review = make_up(bench.vulneval, bench.work / f"review-{times}", times * 5000)
        yield f"review: {times * 5000:,} findings", bench.replay(review.folder, 5)

    logs = [f"scanner-{number}.sarif" for number in range(30)]
    for log in logs:
        half = random.Random(log).sample(sorted(cwes), len(cwes) // 2)
        (data / log).write_text(sarif(dict.fromkeys(half, "89")))
    results = [{"name": Path(log).stem, "path": log} for log in logs]
    (data / "eval.yaml").write_text(json.dumps({"dataset": "cases.csv", "results": results}))
    yield f"find: 30 scanners on {len(cwes):,} cases", bench.replay(data, 3)

    repeats = bench.project("repeats", {"path": str(bench.checkout), "view": "raw"}, samples=100)
    bench.server.varies, answers = True, 100 * len(bench.labels)
    yield f"find: {answers:,} answers, 100 to a case", replayed(bench, repeats, answers, 3)
    bench.server.varies = False
