"""Times `vulneval cases generate`, from start to exit. See docs/performance.md."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path


def seconds(vulneval: str, pairs: int, folder: Path) -> float:
    command = [vulneval, "cases", "generate", "--seed", "bench", "--pairs", str(pairs)]
    start = time.perf_counter()
    subprocess.run([*command, "--out", folder], check=True, capture_output=True)
    taken = time.perf_counter() - start
    written = len(list(folder.glob("cases/*/*"))), len(list(folder.glob("checks/*")))
    if written != (2 * pairs, pairs):
        raise SystemExit(f"{pairs} pairs gave {written[0]} sources and {written[1]} checks")
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vulneval", type=os.path.abspath, default="target/release/vulneval")
    parser.add_argument("--pairs", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    # Nothing is deleted between runs, since a file system that is still deleting writes slowly.
    with tempfile.TemporaryDirectory() as scratch:
        runs = [seconds(args.vulneval, args.pairs, Path(scratch, str(n))) for n in range(args.runs)]
    spread = f"{min(runs):.2f} to {max(runs):.2f}"
    print(f"Generate {args.pairs:,} pairs: {statistics.median(runs):.2f} s ({spread})")


if __name__ == "__main__":
    main()
