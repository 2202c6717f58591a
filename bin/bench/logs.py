"""Reading a large log: beside jq, DuckDB and ripgrep, and subcommand by subcommand."""

import json
import os
import subprocess
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

from programs import GENERATE_LOG, PEERS, REPLAY, Command, Run, run
from results import Comparison, expect, figure, print_table

RECORDS = 1_000_000
ROUNDS = 7
# jq takes some seconds, so it sits most rounds out.
JQ_EVERY = 3

# It prints the seconds of the query alone, without Python's start-up. Naming a few columns is DuckDB's fastest form.
DUCKDB = """
import duckdb, sys, time
columns = {name: "VARCHAR" for name in ("ts", "client_id", "tool", "outcome", "denied_by")}
query = f"select * from read_json(?, format = 'nd', columns = {columns}) where outcome = 'denied'"
connection, started = duckdb.connect(), time.perf_counter()
rows = connection.execute(query, sys.argv[1:]).fetchall()
print(len(rows), time.perf_counter() - started)
"""


def generate(folder: Path, records: int) -> Path:
    """Of every 100 lines, one is a refusal and 96 end a call."""
    log = folder / "generated.jsonl"
    with log.open("wb") as file:
        subprocess.run([GENERATE_LOG, str(records)], stdout=file, check=True)
        # Or the disk would still be busy with it while something else is timed.
        os.fsync(file.fileno())
    return log


def compare(folder: Path) -> Iterator[Comparison]:
    log, home, refusals = generate(folder, RECORDS), {"HOME": str(folder)}, RECORDS // 100

    def printing(lines: int, command: Command) -> Run:
        ended = run(command, home, folder / "output")
        expect(f"lines from {command}", ended.lines(), lines)
        return ended

    selective, everything, verify, ripgrep, duckdb, jq, jq_everything = [], [], [], [], [], [], []
    for turn in range(ROUNDS):
        selective.append(printing(refusals, [REPLAY, "log", "--denied", "--json", log]))
        ripgrep.append(printing(refusals, [PEERS / "rg", "--fixed-strings", '"outcome":"denied"', log]).seconds)
        rows, seconds = printing(1, [PEERS / "python", "-c", DUCKDB, log]).output.read_text().split()
        expect("DuckDB's rows", int(rows), refusals)
        duckdb.append(float(seconds))
        verify.append(printing(1, [REPLAY, "verify", "--json", log]))
        expect("records verified", json.loads(verify[-1].output.read_text())["records"], RECORDS)
        # The widest query there is. As with the others, it is not the disk that is timed.
        everything.append(run([REPLAY, "log", "--json", log], home, Path(os.devnull)))
        if turn % JQ_EVERY == 0:
            jq.append(printing(refusals, [PEERS / "jq", "-c", 'select(.outcome == "denied")', log]).seconds)
            jq_everything.append(run([PEERS / "jq", "-c", ".", log], home, Path(os.devnull)).seconds)
    printing(RECORDS * 96 // 100, [REPLAY, "log", "--json", log]).output.unlink()
    log.unlink()

    def typical(runs: list[Run]) -> float:
        return median(one.seconds for one in runs)

    yield Comparison("Refused calls, beside jq, s", typical(selective), median(jq), 10)
    yield Comparison("Every call, beside that jq pass, s", typical(everything), median(jq), 10)
    yield Comparison("Every call, beside jq doing the same, s", typical(everything), median(jq_everything), 10)
    yield Comparison("Peak memory of those queries, MiB", max(one.peak_mib for one in selective + everything), limit=64)
    yield Comparison("Refused calls, beside DuckDB, s", typical(selective), median(duckdb), 2)
    yield Comparison("Refused calls, beside ripgrep, s", typical(selective), median(ripgrep))
    yield Comparison("Verify, beside that jq pass, s", typical(verify), median(jq), 2)


def measure(folder: Path, records: int) -> None:
    log = generate(folder, records)
    with log.open() as file:
        first = json.loads(file.readline())
    session = ["--session", first["session"]]
    # A line is logged each second, and one run takes only so many calls.
    replayed = min(records, RECORDS)
    until = ["--until", (datetime.fromisoformat(first["ts"]) + timedelta(seconds=replayed - 1)).isoformat()]
    commands: dict[str, list[str]] = {
        "log": ["log"],
        "log --json": ["log", "--json"],
        "log --csv": ["log", "--csv"],
        "log --writes": ["log", "--writes"],
        "log --denied": ["log", "--denied"],
        "log --kind device.name": ["log", "--kind", "device.name"],
        "log --tool list_devices": ["log", "--tool", "list_devices"],
        "log --session last": ["log", "--session", "last"],
        "log --until TIME": ["log", "--until", first["ts"]],
        "show ID": ["show", first["id"]],
        "history MAC": ["history", "02:00:00:00:00:07"],
        "verify": ["verify"],
        "report --session ID": ["report", *session],
        "report": ["report"],
        "--stub --session ID (20 writes)": ["--stub", *session],
        f"--stub --dry-run --until TIME ({replayed * 8 // 100:,} calls)": ["--stub", "--dry-run", *until],
    }
    rows = []
    for name, arguments in commands.items():
        ended = run([REPLAY, *arguments, log], {"HOME": str(folder)}, Path(os.devnull))
        rows.append([name, figure(ended.seconds), figure(ended.peak_mib)])
    print_table([f"unifi-replay, {records:,} records, {figure(log.stat().st_size / 1e6)} MB", "s", "Peak MiB"], rows)
