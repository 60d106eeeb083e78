"""Runs mini-swe-agent's CLI on the prompt, and prints its answer with what it cost."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

# The agent submits whatever its last command prints after this word.
HOW_TO_ANSWER = (
    "Change no file. To answer, run one command that prints the line "
    "COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT and then the JSON object."
)


def main() -> None:
    # The agent stops only after the request that passes its limit, so leave room for that one.
    limit = 0.8 * float(os.environ["VULNEVAL_MAX_COST"])
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "trajectory.json")
        command = ["mini", "--agent-class", "default", "--output", str(log)]
        command += ["--model", os.environ["VULNEVAL_MODEL"], "--cost-limit", str(limit)]
        command += ["--config", "mini.yaml", "--config", "agent.instance_template={{task}}"]
        command += ["--task", f"{sys.stdin.read()}\n\n{HOW_TO_ANSWER}"]
        settings = {**os.environ, "MSWEA_CONFIGURED": "true"}
        if subprocess.run(command, env=settings, stdout=sys.stderr, check=False).returncode:
            sys.exit(1)
        info = json.loads(log.read_text(encoding="utf-8"))["info"]
    reply = {
        "text": info["submission"],
        "finish": "complete" if info["exit_status"] == "Submitted" else "truncated",
        "usage": {"cost_usd": info["model_stats"]["instance_cost"]},
    }
    print(json.dumps(reply))


if __name__ == "__main__":
    main()
