"""Measures review: its accuracy on RealVuln, and its speed. See docs/evidence.md."""

import argparse
import csv
import io
import json
import random
import statistics
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PUBLISHED = [
    "gpt-5.5-agentic-v1",
    "claude-sonnet-4-6-agentic-v1",
    "gemini-3.1-pro-agentic-v1",
    "semgrep",
]


class Review:
    """A config in a folder of its own, with `projects/ID` and `SCANNER/ID.json`."""

    def __init__(self, binary: Path, folder: Path, scanners: list[str]) -> None:
        self.binary, self.folder = binary.resolve(), folder
        results = [{"name": name, "path": f"{name}/{{project}}.json"} for name in scanners]
        config = {"dataset": {"projects": ["projects/*"]}, "results": results}
        self.write("eval.yaml", json.dumps(config))

    def write(self, name: str, text: str) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def command(self, *words: str) -> str:
        done = subprocess.run(
            [self.binary, *words], cwd=self.folder, capture_output=True, check=False
        )
        if done.returncode:
            raise SystemExit(done.stderr.decode())
        return done.stdout.decode()

    def draw(self, count: int) -> list[dict[str, str]]:
        return list(csv.DictReader(io.StringIO(self.command("review", "--draw", str(count)))))

    def rule(self, rulings: dict[str, bool]) -> None:
        rows = "".join(f"{id},{'real' if real else 'false'}\n" for id, real in rulings.items())
        self.write("ruled.csv", f"candidate,ruling\n{rows}")
        self.command("review", "--add", "ruled.csv", "--as", "simulated")

    def figures(self) -> list[Json]:
        return [one["review"] for one in json.loads(self.command("run", "--json"))["scanners"]]


def fits(row: dict[str, str], label: Json) -> bool:
    """Whether a candidate is a labelled flaw, by RealVuln's own rule."""
    first, last = label["location"]["start_line"], label["location"]["end_line"]
    return (
        label["is_vulnerable"]
        and row["file"] == label["file"]
        and f"CWE-{row['cwe']}" in label["acceptable_cwes"]
        and (not first or not row["line"] or first - 10 <= int(row["line"]) <= (last or first) + 10)
    )


def one_review(binary: Path, data: Path, folder: Path, seed: int) -> list[tuple[Json, Json]]:
    """Each scanner's figures after 100 rulings, and after all. Ids set the order of the draw."""
    review, labels = Review(binary, folder, PUBLISHED), {}
    for project in sorted((data / "scan-results").iterdir()):
        logs = [sorted((project / scanner).glob("*.json")) for scanner in PUBLISHED]
        if all(logs):
            name = f"{project.name}-{seed}"
            truth = data / "ground-truth" / project.name / "ground-truth.json"
            labels[name] = json.loads(truth.read_text())["findings"]
            for label in labels[name]:
                review.write(f"projects/{name}/{label['file']}", "pass\n")
            for scanner, runs in zip(PUBLISHED, logs, strict=True):
                review.write(f"{scanner}/{name}.json", runs[0].read_text())
    figures = []
    for count in (100, 100_000):
        rows = review.draw(count)
        review.rule({r["candidate"]: any(fits(r, x) for x in labels[r["project"]]) for r in rows})
        figures.append(review.figures())
    return list(zip(*figures, strict=True))


def accuracy(binary: Path, data: Path, trials: int) -> None:
    reviews = []
    for seed in range(trials):
        with tempfile.TemporaryDirectory() as folder:
            reviews.append(one_review(binary, data, Path(folder), seed))
    for name, pairs in zip(PUBLISHED, zip(*reviews, strict=True), strict=True):
        width = statistics.mean((own["f1_ci"][1] - own["f1_ci"][0]) / 2 for own, _ in pairs)
        bias = statistics.mean(own["f1"] - true["f1"] for own, true in pairs)
        held = sum(own["f1_ci"][0] <= true["f1"] <= own["f1_ci"][1] for own, true in pairs)
        true = pairs[0][1]
        print(
            f"{name}: {true['candidates']} candidates, F1 {true['f1']:.3f}; after 100 rulings "
            f"±{width:.3f}, bias {bias:+.3f}, held in {held} of {trials}"
        )


def make_up(binary: Path, folder: Path, findings: int) -> Review:
    """Eight scanners' logs, with 5,000 findings in each project, and 100 rulings."""
    scanners, chance = [f"scanner-{n}" for n in range(8)], random.Random(1)
    review = Review(binary, folder, scanners)
    source = "".join(f"def f{n}(q):\n    return db.execute(q + {n})\n\n" for n in range(50))
    for project in range(findings // 5000):
        for file in range(50):
            review.write(f"projects/p{project}/m{file}.py", source)
        for scanner in scanners:
            found = [
                {"file": f"m{n // 50}.py", "line": n % 50 * 3 + 2, "cwe": 89, "comment": "A query"}
                for n in chance.sample(range(2500), 625)
            ]
            review.write(f"{scanner}/p{project}.json", json.dumps({"findings": found}))
    review.rule({row["candidate"]: chance.random() < 0.5 for row in review.draw(100)})
    return review


def speed(binary: Path, folder: Path, findings: int) -> None:
    review = make_up(binary, folder, findings)
    words = [str(review.binary), "review"]
    with subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        origin, token = server.stdout.readline().strip().split("/?")

        def ask(path: str, body: Json | None = None) -> Any:
            data, headers = body and json.dumps(body).encode(), {"content-type": "application/json"}
            request = urllib.request.Request(f"{origin}/{path}?{token}", data or None, headers)
            return json.load(urllib.request.urlopen(request))

        shown, waits = ask("candidate"), []
        for _ in range(50):
            start = time.perf_counter()
            shown = ask("ruling", {"id": shown["candidate"]["id"], "ruling": "real"})
            waits.append(1000 * (time.perf_counter() - start))
        server.terminate()
    print(
        f"The next candidate: median {statistics.median(waits):.0f} ms, worst {max(waits):.0f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vulneval", type=Path, help="the binary")
    parser.add_argument("--realvuln", type=Path, help="a checkout; without it, speed is measured")
    parser.add_argument("--trials", type=int, default=50)
    parser.add_argument("--findings", type=int, default=50_000)
    arguments = parser.parse_args()
    if arguments.realvuln:
        accuracy(arguments.vulneval, arguments.realvuln, arguments.trials)
    else:
        with tempfile.TemporaryDirectory() as folder:
            speed(arguments.vulneval, Path(folder), arguments.findings)


if __name__ == "__main__":
    main()
