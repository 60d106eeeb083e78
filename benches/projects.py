"""Times the scoring of projects: RealVuln's published runs, and made-up ones of growing size."""

import argparse
import json
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

EXAMPLE = Path(__file__).parent.parent / "examples/init/realvuln.yaml"
CWES = [22, 78, 79, 89, 327, 502, 798, 918]
LABELS, FINDINGS, FILES, LINES = 20, 100, 5, 400


def timed(vulneval: Path, folder: Path, runs: int) -> tuple[float, float, int]:
    """The median seconds of a whole run, its peak MiB, and the findings that it scored."""
    command: list[str | Path] = ["time", "--quiet", "--format=%M", "--output=peak", vulneval, "run"]
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        seconds.append(time.perf_counter() - start)
    scanners = json.loads((folder / "results/summary.json").read_text())["scanners"]
    findings = sum(scanner["typed"]["located"]["findings"] for scanner in scanners)
    return statistics.median(seconds), int((folder / "peak").read_text()) / 1024, findings


def make_up(folder: Path, projects: int) -> None:
    """Projects with their files and labels, and one scanner's results for each."""
    rng = random.Random(1)
    source = "".join(f"value_{line} = step({line})\n" for line in range(1, LINES + 1))
    listed, labels = ["id,path"], ["id,project,file,lines,vulnerable,cwe"]
    (folder / "scans").mkdir(parents=True)
    for project in (f"p{number}" for number in range(projects)):
        (folder / "data" / project).mkdir(parents=True)
        for number in range(FILES):
            (folder / "data" / project / f"f{number}.py").write_text(source)
        listed.append(f"{project},{project}")
        places = [
            (f"f{rng.randrange(FILES)}.py", rng.randint(1, LINES), rng.choice(CWES))
            for _ in range(FINDINGS)
        ]
        labels += [
            f"{project}-{index},{project},{file},{line},{index % 5 > 0},{cwe}"
            for index, (file, line, cwe) in enumerate(places[:LABELS])
        ]
        results = [
            {
                "check_id": "rule",
                "path": file,
                "start": {"line": line},
                "extra": {"lines": f"step({line})", "metadata": {"cwe": [f"CWE-{cwe}"]}},
            }
            for file, line, cwe in places[LABELS // 2 :] + places[-LABELS // 2 :]
        ]
        (folder / "scans" / f"{project}.json").write_text(json.dumps({"results": results}))
    (folder / "data/projects.csv").write_text("\n".join(listed))
    (folder / "data/cases.csv").write_text("\n".join(labels))
    config = {"dataset": "data", "results": [{"name": "made-up", "path": "scans/{project}.json"}]}
    (folder / "eval.yaml").write_text(json.dumps(config))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vulneval", type=Path, help="a release build")
    parser.add_argument("data", type=Path, help="a checkout of RealVuln")
    parser.add_argument("--projects", type=int, nargs="+", default=[125, 250, 500, 1000])
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()

    def report(name: str, folder: Path) -> None:
        seconds, mib, findings = timed(args.vulneval.resolve(), folder, args.runs)
        each = seconds / findings * 1e6
        print(f"| {name} | {findings:,} | {seconds:.2f} s | {each:.0f} µs | {mib:.0f} MiB |")

    print("| Dataset | Findings | Time | A finding | Peak memory |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as work:
        path = f"path: {json.dumps(str(args.data.resolve()))}"
        Path(work, "eval.yaml").write_text(EXAMPLE.read_text().replace("name: realvuln", path))
        report("RealVuln, four scanners", Path(work))
        for projects in args.projects:
            folder = Path(work, str(projects))
            make_up(folder, projects)
            report(f"{projects:,} projects", folder)
            shutil.rmtree(folder)


if __name__ == "__main__":
    main()
