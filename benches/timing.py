"""Timing whole processes that ask the loopback server about BenchmarkJava."""

import csv
import json
import os
import statistics
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from server import Server

SOURCES = "src/main/java/org/owasp/benchmark/testcode"
CONCURRENCY = 64


class Cost(NamedTuple):
    seconds: float
    mib: float


class Bench:
    def __init__(self, vulneval: Path, checkout: Path, server: Server, work: Path) -> None:
        self.vulneval, self.checkout, self.server, self.work = vulneval, checkout, server, work
        with next(checkout.glob("expectedresults-*.csv")).open(newline="") as file:
            self.labels: list[list[str]] = list(csv.reader(file))[1:]
        # When the last command began.
        self.start: float = 0.0
        self.env: dict[str, str] = {
            "PATH": os.environ["PATH"],
            "HOME": str(work),
            "HTTPS_PROXY": server.origin,
            "NO_PROXY": "127.0.0.1",
            "OPENAI_API_KEY": "none",
            "BENCH_API_KEY": "none",
            "BENCH_BASE_URL": f"{server.origin}/v1",
            "PROMPTFOO_DISABLE_TELEMETRY": "1",
            "PROMPTFOO_DISABLE_UPDATE": "1",
        }

    def once(self, folder: Path, command: list[str], requests: int | None) -> Cost:
        """Runs a command, and checks that it made as many requests as it should."""
        before, self.start = self.server.requests, time.perf_counter()
        timed = ["time", "--quiet", "--format=%M", "--output=peak", *command]
        run = subprocess.run(timed, cwd=folder, env=self.env, capture_output=True, check=False)
        seconds, made = time.perf_counter() - self.start, self.server.requests - before
        # promptfoo exits with 100 when the model gets any case wrong.
        if run.returncode not in (0, 100) or requests not in (None, made):
            said = (run.stdout + run.stderr).decode()[-2000:]
            raise SystemExit(f"{command}: exit {run.returncode}, {made} requests\n{said}")
        return Cost(seconds, int((folder / "peak").read_text()) / 1024)

    def rerun(self, folder: Path, command: list[str], runs: int, requests: int | None) -> Cost:
        costs = [self.once(folder, command, requests) for _ in range(runs)]
        return Cost(statistics.median(c.seconds for c in costs), max(c.mib for c in costs))

    def project(self, name: str, dataset: dict[str, str], **more: str | int) -> Path:
        model = {"id": "openai/bench", "base_url": f"{self.server.origin}/v1"}
        config = {"dataset": dataset, "models": [model], **more}
        folder = self.work / name
        folder.mkdir()
        (folder / "eval.yaml").write_text(json.dumps(config | {"concurrency": CONCURRENCY}))
        return folder

    def record(self, folder: Path, requests: int | None) -> Cost:
        return self.once(folder, [str(self.vulneval), "run", "--record"], requests)

    def replay(self, folder: Path, runs: int = 11) -> Cost:
        return self.rerun(folder, [str(self.vulneval), "run"], runs, 0)
