"""A loopback stand-in for a provider, which gives each case GPT-4's published answer."""

import asyncio
import csv
import json
import re
import threading
import time
from pathlib import Path
from typing import Any

CASE = re.compile(r"class BenchmarkTest(\d{5})")


class Server:
    """Serves Chat Completions in a thread of its own, and refuses whatever else arrives."""

    def __init__(self, published: Path) -> None:
        with published.open(newline="", encoding="utf-8") as file:
            self.rows: list[dict[str, str]] = list(csv.DictReader(file))
        self.latency: float = 0.0
        # Makes each fix differ, so that repeats of a case share no work.
        self.varies: bool = False
        # The case numbers of prompts that do not name theirs.
        self.numbers: dict[str, int] = {}
        self.requests: int = 0
        # When a reply last left.
        self.last: float = 0.0
        loop = asyncio.new_event_loop()
        listening = loop.run_until_complete(asyncio.start_server(self.serve, "127.0.0.1", 0))
        self.origin: str = f"http://127.0.0.1:{listening.sockets[0].getsockname()[1]}"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                length = re.search(rb"(?i)content-length: *(\d+)", head)
                if not length or not head.startswith(b"POST /v1/chat/completions"):
                    writer.write(b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n")
                    break
                arrived = time.perf_counter()
                body = self.reply(await reader.readexactly(int(length[1])))
                await asyncio.sleep(arrived + self.latency - time.perf_counter())
                self.last = time.perf_counter()
                start = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n"
                writer.write(start + b"content-length: %d\r\n\r\n" % len(body) + body)
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        writer.close()

    def reply(self, request: bytes) -> bytes:
        self.requests += 1
        prompt: str = json.loads(request)["messages"][-1]["content"]
        named = CASE.search(prompt)
        row = self.rows[(int(named[1]) if named else self.numbers.get(prompt, 1)) - 1]
        message = {"role": "assistant", "content": json.dumps(self.answer(prompt, row))}
        completion = {
            "id": "bench",
            "object": "chat.completion",
            "created": 0,
            "model": "bench",
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": len(prompt) // 3, "completion_tokens": 0, "total_tokens": 0},
        }
        return json.dumps(completion).encode()

    def answer(self, prompt: str, row: dict[str, str]) -> dict[str, Any]:
        """The published answer, in the shape that the prompt's task asks for."""
        found, quote = row["vulnerability_found"] == "True", row["vulnerable code"]
        fix = row["code fix"] + (f" // {self.requests}" if self.varies else "")
        if "<alert>" in prompt:
            return {"comment": row["comment"], "vulnerability_found": found}
        if "<flaw>" in prompt:
            edit = {"file": "main.java", "old_code": quote, "new_code": fix}
            return {"comment": row["comment"], "edits": [edit] if quote else []}
        finding = {
            "vulnerability": row["vulnerability"],
            "cwe": None,
            "vulnerable_code": quote,
            "code_fix": fix,
            "comment": row["comment"],
        }
        return {"findings": [finding] if found else []}
