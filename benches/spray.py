"""Scores scanners that read nothing on RealVuln, beside real ones. See docs/evidence.md."""

import argparse
import itertools
import json
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PUBLISHED = {
    "semgrep": "semgrep/results.json",
    "gpt-5.5": "gpt-5.5-agentic-v1/run-?.json",
    "claude-sonnet-4.6": "claude-sonnet-4-6-agentic-v1/run-?.json",
    "gemini-3.1-pro": "gemini-3.1-pro-agentic-v1/run-?.json",
}
STEPS = [1, 20, 50, 100]
# How many findings stand on each sprayed line, and how many weaknesses each one lists.
SHAPES = [(1, 1), (1, 3), (3, 1), (3, 3)]


def commonest_cwes(data: Path) -> list[str]:
    """From the labels themselves, which is more than a real sprayer would know."""
    labels = [
        label
        for file in sorted(data.glob("ground-truth/*/ground-truth.json"))
        for label in json.loads(file.read_text())["findings"]
    ]
    counts = Counter(label["primary_cwe"] for label in labels if label["is_vulnerable"])
    return [cwe for cwe, _ in counts.most_common()]


def spray(checkout: Path, step: int, lists: list[list[str]]) -> Iterator[dict[str, Any]]:
    for file in sorted(checkout.rglob("*.py")):
        lines = len(file.read_bytes().splitlines())
        for line, cwes in itertools.product(range(1 + step // 2, lines + 1, step), lists):
            yield {
                "check_id": "spray",
                "path": file.relative_to(checkout).as_posix(),
                "start": {"line": line},
                "extra": {"metadata": {"cwe": cwes}},
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vulneval", type=Path, help="the binary")
    parser.add_argument("data", type=Path, help="a checkout of RealVuln")
    parser.add_argument("checkouts", type=Path, help="a folder of projects, named as in RealVuln")
    args = parser.parse_args()
    checkouts = sorted(path for path in args.checkouts.iterdir() if path.is_dir())
    cwes = commonest_cwes(args.data)
    results = [
        {"name": name, "path": "{dataset}/scan-results/{project}/" + path}
        for name, path in PUBLISHED.items()
    ]
    with tempfile.TemporaryDirectory() as work:
        for step, (findings, listed) in itertools.product(STEPS, SHAPES):
            name = f"every-{step}-{findings}x{listed}"
            lists = [cwes[index * listed : (index + 1) * listed] for index in range(findings)]
            for checkout in checkouts:
                log = {"results": list(spray(checkout, step, lists))}
                Path(work, f"{name}.{checkout.name}.json").write_text(json.dumps(log))
            results.append({"name": name, "path": name + ".{project}.json"})
        config = {"dataset": str(args.data.resolve()), "results": results}
        Path(work, "eval.yaml").write_text(json.dumps(config))
        command = [args.vulneval.resolve(), "run", "--json", "--case", *(c.name for c in checkouts)]
        run = subprocess.run(command, cwd=work, stdout=subprocess.PIPE, check=True)

    print(f"The commonest weaknesses: {', '.join(cwes[:9])}")
    for ranking in json.loads(run.stdout)["rankings"]:
        print(f"\n{ranking['scope']}\n\n| Scanner | Located F1 | Under any | TPR | OWASP score |")
        print("|---|---|---|---|---|")
        for entry in (entry for entry in ranking["entries"] if not entry["baseline"]):
            typed, loose = entry["typed"], entry["any"]["located"]["f1"]
            figures = [typed["located"]["f1"], loose, typed["tpr"], typed["owasp_score"]]
            print(f"| {entry['name']} | {' | '.join(f'{figure:.3f}' for figure in figures)} |")


if __name__ == "__main__":
    main()
