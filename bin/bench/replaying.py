"""Replaying 500 renames on another console, a slow one."""

import json
from collections.abc import Iterator
from pathlib import Path

from clients import serve_stdio
from console import Size, simulate
from programs import REPLAY, SERVER, run
from results import Comparison, expect

RENAMES = 500
# One device of the simulator's awaits adoption, and cannot be renamed.
SIZE = Size("replay", RENAMES + 1, 50)
LATENCY, READ_LAG = 0.020, 1.5


def compare(folder: Path) -> Iterator[Comparison]:
    with simulate(folder, SIZE) as source, serve_stdio(SERVER, source.our_environment()) as server:
        adopted = [device["mac"] for device in source.rows("stat/device") if device["adopted"]]
        names = {mac: f"Replayed {number}" for number, mac in enumerate(adopted[:RENAMES])}
        for mac, name in names.items():
            server.call("unifi_rename_device", {"device_id": mac, "name": name, "confirm": True}).succeeded()

    with simulate(folder, SIZE, f"--latency={LATENCY}s", f"--read-lag={READ_LAG}s") as target:
        ended = run(
            [REPLAY, source.log, "--controller", "default", "--yes"], target.our_environment(), folder / "output"
        )
        traffic, in_flight = target.traffic(), target.stats()["max_in_flight"]
        shown = {device["mac"]: device.get("name") for device in target.rows("stat/device")}
    expect("the names after replay", {mac: shown[mac] for mac in names}, names)
    records = [json.loads(line) for line in target.log.read_text().splitlines()]
    expect("verified renames", sum(len(record["changes"]) for record in records if record.get("verified")), RENAMES)

    # Worked out, not run: each rename would read, write and wait for the write to show.
    one_at_a_time = RENAMES * (2 * LATENCY + READ_LAG)
    name = f"Replay {RENAMES} renames, beside one at a time (computed), s"
    yield Comparison(name, ended.seconds, one_at_a_time, limit=20, our_traffic=traffic)
    yield Comparison("Requests in flight during that replay", in_flight, limit=8)
