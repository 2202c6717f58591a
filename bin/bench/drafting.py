"""Planning a draft of VLANs again, at two lengths, to show that the time grows in step with it."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from clients import serve_stdio
from console import Size, simulate
from programs import REPLAY, SERVER, run
from results import Comparison, expect

SIZE = Size("draft", 10, 50)
SHORT, LONG = 300, 3000
RUNS = 5


def seconds_for(folder: Path, count: int) -> tuple[float, float]:
    """How long replay takes to plan a draft of this length, and the server to add the last preview to it."""
    with simulate(folder, SIZE) as console:
        with serve_stdio(SERVER, console.our_environment() | {"MCP_UNIFI_WRITES": "preview"}) as server:
            for number in range(count):
                subnet = f"10.{100 + number // 250}.{number % 250}.0/24"
                started = time.perf_counter()
                vlan = {"name": f"VLAN {number}", "vlan_id": 1000 + number, "subnet": subnet}
                server.call("unifi_create_vlan", vlan).succeeded()
            last_preview = time.perf_counter() - started

        output = folder / "output"
        command = [REPLAY, "--session", "last", "--apply", "--dry-run", "--json"]
        planning = median(run(command, console.our_environment(), output).seconds for _ in range(RUNS))
    lines = [json.loads(line) for line in output.read_text().splitlines()]
    expect("planned creates", [line["create"] for line in lines if line["type"] == "plan"], [count])
    return planning, last_preview


def compare(folder: Path) -> Iterator[Comparison]:
    (short, _), (long, last_preview) = seconds_for(folder, SHORT), seconds_for(folder, LONG)
    yield Comparison(f"Plan {SHORT} previews of VLANs, s", short)
    yield Comparison(f"Plan {LONG:,} previews of VLANs, s", long)
    yield Comparison("Time for each preview in the long draft, over that in the short", long / LONG / (short / SHORT), limit=1.5)
    yield Comparison(f"Add preview number {LONG:,} to a draft, ms", last_preview * 1000)
