"""A toy scanner that shows the command contract: a request on stdin, an answer on stdout.

It reports risky calls wherever they stand and follows no data, so it flags safe code too.
"""

import json
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple


class Rule(NamedTuple):
    name: str
    cwe: int
    pattern: str


RULES: list[Rule] = [
    Rule("Command injection", 78, r"shell\s*=\s*True|os\.system\(|getRuntime\(\)\.exec\("),
    Rule("SQL injection", 89, r"\b(SELECT|UPDATE|DELETE|INSERT)\b.*(\"\s*\+|\{\w+\})"),
    Rule("Weak cipher", 327, r"\"(DES|RC4|AES/ECB)\b"),
    Rule("Weak hash", 328, r"(?i)\b(md5|sha-?1)\b"),
    Rule("Weak randomness", 330, r"new Random\(|Math\.random\(|\brandom\.(choice|rand)"),
]


def scan(source: str) -> Iterator[dict[str, object]]:
    for line in source.splitlines():
        for rule in RULES:
            if re.search(rule.pattern, line):
                yield {
                    "vulnerability": rule.name,
                    "cwe": rule.cwe,
                    "vulnerable_code": line.strip(),
                    "code_fix": "",
                    "comment": "The line matches a risky pattern.",
                }


def main() -> None:
    request = json.load(sys.stdin.buffer)
    source: str = request["messages"][-1]["content"]
    json.dump({"findings": list(scan(source))}, sys.stdout)


if __name__ == "__main__":
    main()
