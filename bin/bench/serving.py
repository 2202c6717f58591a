"""Our server beside unifi-network-mcp, over stdio: start-up, memory and five calls."""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from statistics import median

from clients import Json, Stdio, body_of, call_message, message, serve_stdio, since
from console import LARGE, SITE_API, SMALL, Console, Size, simulate
from programs import PEERS, SERVER
from results import Comparison, Traffic, expect

PEER = PEERS / "unifi-network-mcp"
DEVICE, CLIENT = "02:00:00:00:00:02", "02:00:00:01:00:02"
# The peer's cache is emptied by renaming these.
SPARE_DEVICE, SPARE_CLIENT = "02:00:00:00:00:05", "02:00:00:01:00:03"
PAGE = 50
SPAWNS = 7
IN_FLIGHT, WAVES = 32, 3
# The contenders take turns, a burst each, so that a drift in the machine's speed touches all alike.
ROUNDS = {SMALL: 20, LARGE: 6}
BURST = 5
NAMES = (f"Renamed {number}" for number in count())


def execute(tool: str, **arguments: object) -> tuple[str, Json]:
    """A call of the peer's, whose tools all sit behind one."""
    return "unifi_execute", {"tool": tool, "arguments": arguments}


def empty_cache(peer: Stdio, collection: str) -> None:
    """A write makes the peer forget the list that it otherwise keeps for 30 seconds."""
    mac = SPARE_DEVICE if collection == "device" else SPARE_CLIENT
    peer.call(*execute(f"unifi_rename_{collection}", mac_address=mac, name=next(NAMES), confirm=True)).succeeded()


@dataclass(frozen=True)
class Task:
    """One job, as each contender is asked to do it. `fact` is what an answer must say, given the name in the call."""

    name: str
    factors: dict[Size, int]
    collection: str
    ours: Callable[[str], tuple[str, Json]]
    peer: Callable[[str], tuple[str, Json]]
    bare: Callable[[str], object]
    our_fact: Callable[[Json], object]
    peer_fact: Callable[[Json], object]
    fact: Callable[[str], object]


def sync_a_line(path: Path) -> None:
    with path.open("ab", buffering=0) as file:
        file.write(b"x" * 900)
        os.fdatasync(file.fileno())


def tasks(console: Console, size: Size) -> list[Task]:
    device, client = console.rows(f"stat/device/{DEVICE}")[0], console.rows(f"stat/sta/{CLIENT}")[0]

    def fetch(route: str) -> Callable[[str], object]:
        return lambda _: console.fetch(SITE_API + route)

    def listing(collection: str, route: str, factors: dict[Size, int]) -> Task:
        total = len(console.rows(route))
        return Task(
            f"List {collection}s",
            factors,
            collection,
            ours=lambda _: (f"unifi_list_{collection}s", {"limit": PAGE}),
            peer=lambda _: execute(f"unifi_list_{collection}s", limit=PAGE),
            bare=fetch(route),
            our_fact=lambda body: (body["data"]["total"], len(body["data"]["items"])),
            peer_fact=lambda body: (body["total_count"], len(body[f"{collection}s"])),
            fact=lambda _: (total, min(total, PAGE)),
        )

    def rename_as_promised(name: str) -> None:
        """The least that a logged and verified write can do: read, sync, write, read back, sync."""
        console.fetch(f"{SITE_API}stat/device/{DEVICE}")
        sync_a_line(console.home / "bare.log")
        console.fetch(f"{SITE_API}rest/device/{device['_id']}", {"name": name})
        console.fetch(f"{SITE_API}stat/device/{DEVICE}")
        sync_a_line(console.home / "bare.log")

    def stored_name(_: Json) -> object:
        return console.rows(f"stat/device/{DEVICE}")[0]["name"]

    return [
        listing("device", "stat/device", {SMALL: 3, LARGE: 6}),
        listing("client", "stat/sta", {SMALL: 3, LARGE: 4}),
        Task(
            "One client by MAC",
            {SMALL: 3, LARGE: 50},
            "client",
            ours=lambda _: ("unifi_get_client", {"mac": CLIENT}),
            peer=lambda _: execute("unifi_get_client_details", mac_address=CLIENT),
            bare=fetch(f"stat/sta/{CLIENT}"),
            our_fact=lambda body: body["data"]["current"]["ip"],
            peer_fact=lambda body: body["client"]["ip"],
            fact=lambda _: client["ip"],
        ),
        Task(
            "One device",
            {SMALL: 3, LARGE: 50},
            "device",
            ours=lambda _: ("unifi_get_device", {"device_id": DEVICE}),
            peer=lambda _: execute("unifi_get_device_details", mac_address=DEVICE),
            bare=fetch(f"stat/device/{DEVICE}"),
            our_fact=lambda body: body["data"]["ip"],
            peer_fact=lambda body: body["device"]["ip"],
            fact=lambda _: device["ip"],
        ),
        Task(
            "Rename a device",
            {SMALL: 2, LARGE: 20},
            "device",
            ours=lambda name: ("unifi_rename_device", {"device_id": DEVICE, "name": name, "confirm": True}),
            peer=lambda name: execute("unifi_rename_device", mac_address=DEVICE, name=name, confirm=True),
            bare=rename_as_promised,
            our_fact=lambda body: body["data"]["verified"] and stored_name(body),
            peer_fact=stored_name,
            fact=lambda name: name,
        ),
    ]


@dataclass
class Samples:
    milliseconds: list[float] = field(default_factory=list)
    traffic: Traffic | None = None


def compare_task(console: Console, size: Size, task: Task, ours: Stdio, peer: Stdio) -> Comparison:
    def sample(server: Stdio, samples: Samples) -> None:
        call, fact = (task.ours, task.our_fact) if server is ours else (task.peer, task.peer_fact)
        name, before = next(NAMES), console.traffic()
        answer = server.call(*call(name)).succeeded()
        samples.traffic = console.traffic() - before
        samples.milliseconds.append(answer.milliseconds)
        expect(task.name, fact(answer.body), task.fact(name))
        expect(f"{task.name} asked the console", samples.traffic.requests > 0, True)

    our_samples, peer_samples, bare = Samples(), Samples(), []
    for _ in range(ROUNDS[size]):
        for _ in range(BURST):
            empty_cache(peer, task.collection)
            # The simulator builds its lists again after a write, which must not be charged to the peer.
            for route in ["stat/device"] if task.collection == "device" else ["stat/sta", "rest/user"]:
                console.fetch(SITE_API + route)
            sample(peer, peer_samples)
        for _ in range(BURST):
            sample(ours, our_samples)
        for _ in range(BURST):
            started = time.perf_counter()
            task.bare(next(NAMES))
            bare.append(since(started))
    return Comparison(
        f"{task.name}, {size.name}, ms",
        median(our_samples.milliseconds),
        median(peer_samples.milliseconds),
        task.factors[size],
        bare=median(bare),
        our_traffic=our_samples.traffic,
        peer_traffic=peer_samples.traffic,
    )


def start(program: Path, environment: dict[str, str]) -> tuple[float, float, float, float]:
    """The milliseconds to the first tool list, the MiB in use after it with and without mapped files, and its KB."""
    started = time.perf_counter()
    with serve_stdio(program, environment) as server:
        tools = server.exchange(message("tools/list", {}))
        milliseconds = since(started)
        expect("tools are listed", b'"inputSchema"' in tools, True)
        return milliseconds, server.mebibytes("VmRSS"), server.mebibytes("RssAnon"), len(tools) / 1000


def compare_start(console: Console) -> Iterator[Comparison]:
    starts = [
        (start(SERVER, console.our_environment()), start(PEER, console.peer_environment())) for _ in range(SPAWNS)
    ]
    ours, peer = ([median(values) for values in zip(*runs)] for runs in zip(*starts))
    yield Comparison("Spawn to first tool list, ms", ours[0], peer[0], 50)
    yield Comparison("Idle memory, MiB", ours[1], peer[1], 8)
    yield Comparison("Idle memory without mapped program files, MiB", ours[2], peer[2])
    yield Comparison("Tool list, KB", ours[3], peer[3], limit=40)


def send_at_once(server: Stdio, calls: list[tuple[str, Json]]) -> None:
    server.send(b"".join(call_message(*call) for call in calls))
    for _ in calls:
        expect("a call among many", body_of(server.receive())["success"], True)


def compare_peak(console: Console) -> Comparison:
    reads = (tasks(console, LARGE)[:4] * IN_FLIGHT)[:IN_FLIGHT]
    with serve_stdio(SERVER, console.our_environment()) as ours, serve_stdio(PEER, console.peer_environment()) as peer:
        for _ in range(WAVES):
            empty_cache(peer, "device")
            empty_cache(peer, "client")
            send_at_once(peer, [task.peer("") for task in reads])
            send_at_once(ours, [task.ours("") for task in reads])
        name = f"Peak memory, large, {IN_FLIGHT} calls in flight, MiB"
        return Comparison(name, ours.mebibytes("VmHWM"), peer.mebibytes("VmHWM"), 4)


def compare(folder: Path) -> Iterator[Comparison]:
    with simulate(folder, SMALL) as console:
        yield from compare_start(console)
    with simulate(folder, LARGE) as console:
        yield compare_peak(console)
    for size in ROUNDS:
        with (
            simulate(folder, size) as console,
            serve_stdio(SERVER, console.our_environment()) as ours,
            serve_stdio(PEER, console.peer_environment()) as peer,
        ):
            for task in tasks(console, size):
                yield compare_task(console, size, task, ours, peer)
