"""Times whole processes of vulneval, promptfoo and Inspect AI. See docs/performance.md."""

import argparse
import json
import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from growth import growth_rows
from server import Server
from timing import CONCURRENCY, SOURCES, Bench, Cost

LATENCY = 0.2


def prompts(project: Path) -> dict[str, str]:
    """Each recorded case's prompt."""
    segments = project.glob("cassettes/openai/bench/*.jsonl")
    lines = [json.loads(line) for file in segments for line in file.read_bytes().splitlines()]
    return {line["case"]: line["request"]["messages"][-1]["content"] for line in lines}


def own_rows(bench: Bench) -> Iterator[tuple[str, Cost]]:
    cases, checkout = len(bench.labels), {"path": str(bench.checkout), "view": "raw"}
    raw = bench.project("raw", checkout)
    bench.server.latency = LATENCY
    cost = bench.record(raw, cases)
    limit, asking = cases * LATENCY / CONCURRENCY, bench.server.last - bench.start
    yield (
        f"vulneval: record (limit {limit:.2f} s, start to last reply {asking:.2f} s)",
        cost,
    )
    bench.server.latency = 0
    yield "vulneval: replay", bench.replay(raw)
    inputs = [*(bench.checkout / SOURCES).glob("*.java"), *raw.glob("cassettes/*/*/*.jsonl")]
    hashing = ["sha256sum", *map(str, inputs)]
    yield "sha256sum: its sources and cassette", bench.rerun(raw, hashing, 11, 0)

    crowded = shutil.copytree(raw, bench.work / "crowded")
    for other in range(20):
        shutil.copytree(raw / "cassettes/openai/bench", crowded / f"cassettes/openai/m{other}")
    os.sync()
    yield "vulneval: replay beside 20 other models", bench.replay(crowded)

    # A first recording only tells the server which case each blind prompt is.
    blind = bench.project("blind", checkout | {"view": "blind"})
    bench.record(blind, None)
    bench.server.numbers = {text: int(case[-5:]) for case, text in prompts(blind).items()}
    shutil.rmtree(blind / "cassettes")
    bench.record(blind, len(bench.server.numbers))
    yield "vulneval: replay, blind", bench.replay(blind)


def rival_rows(bench: Bench, promptfoo: Path, inspect: Path) -> Iterator[tuple[str, Cost]]:
    """They get vulneval's own prompts, and check only whether anything was reported."""
    asked, folder = prompts(bench.work / "raw"), bench.work / "rivals"
    cases = [{"input": asked[name], "target": flag.title()} for name, _, flag, *_ in bench.labels]
    folder.mkdir()
    (folder / "cases.jsonl").write_text("\n".join(json.dumps(case) for case in cases))
    check = "(JSON.parse(output).findings.length > 0) === (context.vars.target === 'True')"
    provider = {"id": "openai:chat:bench", "config": {"apiBaseUrl": f"{bench.server.origin}/v1"}}
    config = {
        "prompts": ["{{input}}"],
        "providers": [provider],
        "defaultTest": {"assert": [{"type": "javascript", "value": check}]},
        "tests": [{"vars": case} for case in cases],
    }
    (folder / "promptfooconfig.json").write_text(json.dumps(config))
    shutil.copy(Path(__file__).with_name("inspect_task.py"), folder)
    task = ["inspect_task.py", "--model", "openai-api/bench/bench", "--display", "none"]
    for name, command, concurrency in [
        ("promptfoo", [str(promptfoo), "eval"], "--max-concurrency"),
        ("Inspect AI", [str(inspect), "eval", *task], "--max-connections"),
    ]:
        bench.server.latency = LATENCY
        recording = [*command, concurrency, str(CONCURRENCY)]
        yield f"{name}: record", bench.once(folder, recording, len(cases))
        bench.server.latency, before = 0, bench.server.requests
        cost = bench.rerun(folder, command, 3, None)
        yield f"{name}: cached rerun (asked {bench.server.requests - before} again)", cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    path = os.path.abspath
    parser.add_argument("checkout", type=path, help="a BenchmarkJava checkout")
    parser.add_argument("answers", type=path, help="the notebook's CSV of GPT-4's answers")
    parser.add_argument("--vulneval", type=path, default="target/release/vulneval")
    parser.add_argument("--rivals", type=path, nargs=2, metavar=("PROMPTFOO", "INSPECT"))
    parser.add_argument("--scale", action="store_true", help="also the large runs: 4 GB of disk")
    args = parser.parse_args()
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise SystemExit("Run this with only loopback in reach: unshare --net --map-root-user ...")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)

    with tempfile.TemporaryDirectory() as work:
        server = Server(Path(args.answers))
        bench = Bench(Path(args.vulneval), Path(args.checkout), server, Path(work))
        parts = [own_rows(bench)]
        if args.scale:
            parts.append(growth_rows(bench))
        if args.rivals:
            parts.append(rival_rows(bench, *map(Path, args.rivals)))
        print("| Work | Seconds | Peak MiB |\n|---|--:|--:|")
        for part in parts:
            for name, cost in part:
                print(f"| {name} | {cost.seconds:.3f} | {cost.mib:.0f} |", flush=True)


if __name__ == "__main__":
    main()
