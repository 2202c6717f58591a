"""Three ways to call a tool. Each stops the clock when the answer's last byte arrives, before parsing it."""

import json
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from programs import SERVER
from results import expect

Json = dict[str, Any]

REVISION = "2025-06-18"
TOKEN = "benchmark"
IDS = count(1)


@dataclass(frozen=True)
class Answer:
    milliseconds: float
    body: Json

    def succeeded(self) -> "Answer":
        expect(f"the success of {self.body!s:.600}", self.body.get("success"), True)
        return self


def since(started: float) -> float:
    return (time.perf_counter() - started) * 1000


def message(method: str, params: Json) -> bytes:
    identity = {} if method.startswith("notifications/") else {"id": next(IDS)}
    return json.dumps({"jsonrpc": "2.0", "method": method, "params": params} | identity).encode() + b"\n"


def call_message(tool: str, arguments: Json) -> bytes:
    return message("tools/call", {"name": tool, "arguments": arguments})


def body_of(response: bytes) -> Json:
    result = json.loads(response)["result"]
    return dict(result.get("structuredContent") or json.loads(result["content"][0]["text"]))


class Mcp(ABC):
    @abstractmethod
    def send(self, request: bytes) -> None: ...

    @abstractmethod
    def receive(self) -> bytes: ...

    def exchange(self, request: bytes) -> bytes:
        self.send(request)
        return self.receive()

    def shake_hands(self) -> None:
        client = {"name": "benchmark", "version": "1"}
        self.exchange(message("initialize", {"protocolVersion": REVISION, "capabilities": {}, "clientInfo": client}))
        self.send(message("notifications/initialized", {}))

    def call(self, tool: str, arguments: Json) -> Answer:
        request, started = call_message(tool, arguments), time.perf_counter()
        response = self.exchange(request)
        return Answer(since(started), body_of(response))


class Stdio(Mcp):
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin is not None and process.stdout is not None
        self.pid, self.input, self.output = process.pid, process.stdin, process.stdout

    def send(self, request: bytes) -> None:
        self.input.write(request)
        self.input.flush()

    def receive(self) -> bytes:
        while b'"method":"notifications/' in (line := self.output.readline())[:64]:
            pass
        return line

    def mebibytes(self, field: str) -> float:
        """VmRSS is the memory in use, VmHWM its peak, and RssAnon the part that no file backs."""
        status = dict(line.split(":", 1) for line in Path(f"/proc/{self.pid}/status").read_text().splitlines())
        return int(status[field].split()[0]) / 1024


class Http(Mcp):
    def __init__(self, url: str) -> None:
        self.connection = HTTPConnection(urlsplit(url).netloc)
        self.body = b""
        self.headers = {
            "Authorization": f"Bearer {TOKEN}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "MCP-Protocol-Version": REVISION,
        }

    def send(self, request: bytes) -> None:
        self.connection.request("POST", "/mcp", request, self.headers)
        response = self.connection.getresponse()
        self.body = response.read()
        if session := response.getheader("Mcp-Session-Id"):
            self.headers["Mcp-Session-Id"] = session

    def receive(self) -> bytes:
        """The body, or the last event in it."""
        return self.body.rpartition(b"\ndata:")[2].removeprefix(b"data:").partition(b"\n")[0]


@dataclass(frozen=True)
class CommandLine:
    environment: Mapping[str, str]

    def call(self, tool: str, arguments: Json) -> Answer:
        command, started = [str(SERVER), "call", tool, json.dumps(arguments)], time.perf_counter()
        ended = subprocess.run(
            command, env=self.environment, stdin=subprocess.DEVNULL, capture_output=True, check=False
        )
        return Answer(since(started), json.loads(ended.stdout))


@contextmanager
def serve_stdio(program: Path, environment: Mapping[str, str]) -> Iterator[Stdio]:
    pipe, home = subprocess.PIPE, environment["HOME"]
    with subprocess.Popen(
        [program], env=environment, cwd=home, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
    ) as process:
        try:
            client = Stdio(process)
            client.shake_hands()
            yield client
        finally:
            process.kill()


@contextmanager
def serve_http(environment: Mapping[str, str]) -> Iterator[Http]:
    environment = {**environment, "MCP_UNIFI_AUTH_TOKENS": f"benchmark:{TOKEN}"}
    with subprocess.Popen([SERVER, "--http", "127.0.0.1:0"], env=environment, stderr=subprocess.PIPE) as process:
        try:
            assert process.stderr is not None
            client = Http(process.stderr.readline().decode().split()[-1])
            client.shake_hands()
            yield client
        finally:
            process.kill()
