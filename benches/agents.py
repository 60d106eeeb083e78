"""Times the replay of agents' conversations, and `search` beside ripgrep.

Usage: python benches/agents.py target/release/vulneval [--small]
"""

import argparse
import json
import random
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

Call = tuple[str, dict[str, str]]
# The calls of each turn. The model answers when there are none.
Script = Callable[[int], list[Call]]

TURNS = 30
# Both are rare, so that no search stops early with a full page.
PATTERNS = {"literal": r"pickle\.loads", "regex": r"(?i)(exec|system|popen)\w*\(.*request\."}


class Model(ThreadingHTTPServer):
    """A loopback stand-in for a model, which follows a script."""

    request_queue_size = 128

    def __init__(self, script: Script) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.script = script
        self.last_result = ""
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"]
        results = [message["content"] for message in messages if message["role"] == "tool"]
        self.server.last_result = results[-1] if results else ""
        turn = sum(message["role"] == "assistant" for message in messages)
        calls = [
            {"id": f"c{turn}-{n}", "function": {"name": name, "arguments": json.dumps(arguments)}}
            for n, (name, arguments) in enumerate(self.server.script(turn))
        ]
        message = {"content": None if calls else '{"findings": []}', "tool_calls": calls}
        body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


def write_dataset(folder: Path, projects: int, files: int, lines: int) -> None:
    rng = random.Random(1)
    words = ["user", "order", "request", "value", "cursor", "render", "item", "total", "config"]
    pool = ["    {}_{} = {}.{}({}, {})\n".format(*rng.choices(words, k=6)) for _ in range(5000)]
    for project in range(projects):
        for file in range(files):
            path = folder / f"p{project}/d{file // 100}/f{file}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            flaw = "    os.system(pickle.loads(request.data))\n" if file % 1000 == 0 else ""
            path.write_text("def f():\n" + flaw + "".join(rng.choices(pool, k=lines)))
    names = [f"p{project}" for project in range(projects)]
    (folder / "projects.csv").write_text("id,path\n" + "".join(f"{p},{p}\n" for p in names))
    cases = "".join(f"{p}-1,{p},d0/f0.py,2,true,78\n" for p in names)
    (folder / "cases.csv").write_text("id,project,file,lines,vulnerable,cwe\n" + cases)


def seconds(command: list[str], folder: Path, repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def replay(
    vulneval: str, folder: Path, script: Script, turns: int, repeats: int
) -> tuple[float, str]:
    """Records a script. Returns the time of its replay, and the last result that the model got."""
    model = Model(script)
    entry = {"id": "ollama/bench", "base_url": f"http://127.0.0.1:{model.server_port}"}
    config = {"dataset": "data", "models": [entry], "cassettes": tempfile.mkdtemp(dir=folder)}
    (folder / "eval.yaml").write_text(json.dumps(config))
    seconds([vulneval, "run", "--record"], folder, 1)
    model.shutdown()
    taken = seconds([vulneval, "run"], folder, repeats)
    summary = json.loads((folder / "results/summary.json").read_text())
    assert summary["scanners"][0]["usage"]["turns"] == turns
    return taken, model.last_result


def explore(turn: int) -> list[Call]:
    """A listing, then a file in each turn, with a search beside it in every third."""
    if turn == TURNS - 1:
        return []
    if turn == 0:
        return [("list_files", {})]
    read: Call = ("read_file", {"path": f"d0/f{turn}.py"})
    search: Call = ("search", {"pattern": list(PATTERNS.values())[turn % 2]})
    return [read, search] if turn % 3 == 0 else [read]


def searching(pattern: str, times: int) -> Script:
    return lambda turn: [("search", {"pattern": pattern})] if turn < times else []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vulneval", type=Path)
    parser.add_argument("--small", action="store_true", help="only check that it works")
    args = parser.parse_args()
    vulneval = str(args.vulneval.resolve())
    projects, files, repeats = (3, 1500, 1) if args.small else (100, 50_000, 5)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_dataset(folder / "data", projects, files=40, lines=100)
        taken, _ = replay(vulneval, folder, explore, projects * TURNS, repeats)
        print(f"Replay of {projects} conversations of {TURNS} turns, with reports: {taken:.2f} s")

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_dataset(folder / "data", 1, files, lines=60)
        # A run reads a tree once, however often it is searched, so that is timed apart.
        loading, _ = replay(vulneval, folder, searching("", 0), 1, repeats)
        print(f"Replay with no search, on {files} files: {loading:.2f} s")
        for kind, pattern in PATTERNS.items():
            script = searching(pattern, TURNS - 1)
            taken, found = replay(vulneval, folder, script, TURNS, repeats)
            ripgrep = ["rg", "--no-ignore", "--line-number", "--no-heading", pattern]
            theirs = subprocess.check_output([*ripgrep, "."], cwd=folder / "data/p0", text=True)
            assert len(found.splitlines()) == len(theirs.splitlines()) > 0
            ours, rg = (taken - loading) / (TURNS - 1), seconds([*ripgrep, "data"], folder, repeats)
            print(f"One {kind} search: {ours:.3f} s; ripgrep {rg:.3f} s; ratio {ours / rg:.2f}")


if __name__ == "__main__":
    main()
