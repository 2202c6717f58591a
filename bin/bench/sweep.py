"""Every tool over stdio, HTTP and the command line, with the examples that the tests use, and the subcommands."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from clients import CommandLine, Json, Mcp, Stdio, serve_http, serve_stdio
from console import Console, Size, simulate
from programs import REPLAY, SERVER, Command, cargo, run
from results import figure, print_table

REPEATS = 3
HEADINGS = ["Stdio, ms", "HTTP, ms", "Command line, ms", "Requests / KB", "Apply, ms", "Undo, ms", "Refusal"]
CONFIRM = {"confirm": True}


@dataclass(frozen=True)
class Example:
    tool: str
    arguments: Json
    set_up: list[tuple[str, Json, bool]]
    writes: bool
    legacy_firewall: bool
    needs_password: bool


def environment(console: Console, needs_password: bool) -> dict[str, str]:
    """Every module is on, and secrets are sealed so that undo can put them back."""
    key = console.home / "audit.key"
    key.write_text("the benchmark's key, which guards nothing")
    login = {
        "UNIFI_PROTECT_USERNAME": console.settings["username"],
        "UNIFI_PROTECT_PASSWORD": console.settings["password"],
        "UNIFI_PASSWORD_WRITES": "true",
    }
    return console.our_environment() | (login if needs_password else {}) | {
        "MCP_UNIFI_MODULES_ENABLED": "network,protect,access",
        "MCP_UNIFI_AUDIT_KEY_FILE": str(key),
        "MCP_UNIFI_AUDIT_SEAL_SECRETS": "true",
        "UNIFI_ACCESS_URL": console.settings["access_url"],
        "UNIFI_ACCESS_CERT_SHA256": console.settings["access_cert_sha256"],
        "UNIFI_ACCESS_TOKEN": console.settings["access_token"],
    }  # fmt: skip


def resolved(argument: Any, data: Any) -> Any:
    """An argument such as "@/items/0/id" is taken from the answer of a set-up call."""
    if not (isinstance(argument, str) and argument.startswith("@/")):
        return argument
    for step in argument.split("/")[1:]:
        data = data[int(step) if step.isdigit() else step]
    return data


@contextmanager
def staged(example: Example, server: Stdio) -> Iterator[Json]:
    """Gives the example's arguments once its set-up is made, and takes the set-up back afterwards."""
    made = [server.call(tool, arguments | (CONFIRM if writes else {})) for tool, arguments, writes in example.set_up]
    data = [answer.succeeded().body["data"] for answer in made]
    yield {name: resolved(argument, data and data[-1]) for name, argument in example.arguments.items()}
    for audit_id in reversed([one["audit_id"] for one in data if "audit_id" in one]):
        server.call("unifi_undo", {"audit_id": audit_id} | CONFIRM)


def time_example(console: Console, example: Example, stdio: Stdio, others: Sequence[Mcp | CommandLine]) -> list[str]:
    """A write is previewed by each transport, then applied and undone once, over stdio."""
    cells = dict.fromkeys(HEADINGS, "")
    with staged(example, stdio) as arguments:
        before = console.traffic()
        first = stdio.call(example.tool, arguments)
        cells["Requests / KB"] = str(console.traffic() - before)
        if not first.body["success"]:
            return [*(cells | {"Refusal": first.body["error"][:100]}).values()]
        for heading, client in zip(HEADINGS, [stdio, *others]):
            answers = [client.call(example.tool, arguments).succeeded() for _ in range(REPEATS)]
            cells[heading] = figure(median(answer.milliseconds for answer in answers))
        if example.writes:
            applied = stdio.call(example.tool, arguments | CONFIRM).succeeded()
            undone = stdio.call("unifi_undo", {"audit_id": applied.body["data"]["audit_id"]} | CONFIRM)
            cells["Apply, ms"] = figure(applied.milliseconds)
            cells["Undo, ms"] = figure(undone.milliseconds) if undone.body["success"] else ""
    return list(cells.values())


def time_tools(console: Console, examples: list[Example]) -> Iterator[list[str]]:
    for needs_password in (False, True):
        settings = environment(console, needs_password)
        with serve_stdio(SERVER, settings) as stdio, serve_http(settings) as http:
            # Each command would log in afresh, and a console allows only ten logins in 45 seconds.
            others: list[Mcp | CommandLine] = [http] if needs_password else [http, CommandLine(settings)]
            for example in examples:
                if example.needs_password == needs_password:
                    yield [example.tool, *time_example(console, example, stdio, others)]


def time_subcommands(console: Console) -> Iterator[list[str]]:
    snapshot, output = console.home / "snapshot.jsonl", console.home / "output"
    commands: dict[str, Command] = {
        "unifi-mcp doctor": [SERVER, "doctor"],
        "unifi-mcp completions bash": [SERVER, "completions", "bash"],
        "unifi-replay snapshot": [REPLAY, "snapshot"],
        "unifi-replay drift SNAPSHOT": [REPLAY, "drift", snapshot],
        "unifi-replay SNAPSHOT": [REPLAY, snapshot, "--yes"],
    }
    for name, command in commands.items():
        before = console.traffic()
        ended = run(command, console.our_environment(), snapshot if command[-1] == "snapshot" else output)
        yield [name, figure(ended.seconds * 1000), figure(ended.peak_mib), str(console.traffic() - before)]


def measure(folder: Path, size: Size) -> None:
    examples = [Example(**json.loads(line)) for line in cargo("run", "--example", "list_examples").splitlines()]
    title = f"{size.devices:,} devices, {size.clients:,} clients"
    with simulate(folder, size) as console:
        print_table([title, "ms", "Peak MiB", "Requests / KB"], time_subcommands(console))
        rows = list(time_tools(console, [example for example in examples if not example.legacy_firewall]))
    with simulate(folder, size, "--legacy-firewall") as console:
        rows += time_tools(console, [example for example in examples if example.legacy_firewall])
    print_table([title, *HEADINGS], rows)
