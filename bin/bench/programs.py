"""Building our binaries, installing the peers, and timing a command."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
WORKSHOP = TARGET / "bench"

SERVER = TARGET / "release/unifi-mcp"
REPLAY = TARGET / "release/unifi-replay"
GENERATE_LOG = TARGET / "release/examples/generate_log"

PEERS = WORKSHOP / "peers/bin"
CONDA_PACKAGES = ["python=3.13", "pip", "jq=1.8.2", "ripgrep=15.2.0"]
PYPI_PACKAGES = ["unifi-network-mcp==0.40.0", "duckdb==2.0.1"]

Command = Sequence[str | Path]


def require(program: str) -> str:
    return shutil.which(program) or sys.exit(f"The benchmark needs `{program}` on PATH.")


def cargo(*arguments: str) -> bytes:
    return subprocess.check_output([require("cargo"), *arguments], cwd=ROOT)


def build() -> None:
    cargo("build", "--release", "--bins", "--example", "generate_log")
    WORKSHOP.mkdir(exist_ok=True)


def install_peers() -> None:
    receipt, wanted = PEERS.parent / "installed.txt", "\n".join(CONDA_PACKAGES + PYPI_PACKAGES)
    if receipt.exists() and receipt.read_text() == wanted:
        return
    create: Command = [require("micromamba"), "create", "--yes", "--prefix", PEERS.parent, "--channel", "conda-forge"]
    subprocess.run([*create, *CONDA_PACKAGES], stdout=sys.stderr, check=True)
    subprocess.run([PEERS / "python", "-m", "pip", "install", "--quiet", *PYPI_PACKAGES], check=True)
    receipt.write_text(wanted)


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mib: float
    output: Path

    def lines(self) -> int:
        with self.output.open("rb") as output:
            return sum(1 for _ in output)


def run(command: Command, environment: Mapping[str, str], output: Path) -> Run:
    """GNU time reports the memory, since a child of this process would inherit this one's peak."""
    with output.open("wb") as sink, tempfile.NamedTemporaryFile("r") as report:
        timed = [require("time"), "--quiet", "--format=%M", f"--output={report.name}", *command]
        started = time.perf_counter()
        ended = subprocess.run(
            timed, env=environment, stdin=subprocess.DEVNULL, stdout=sink, stderr=subprocess.PIPE, check=False
        )
        seconds = time.perf_counter() - started
        if ended.returncode != 0:
            raise RuntimeError(
                f"{command} exited with {ended.returncode}: {ended.stderr!r} {output.read_text()[-600:]}"
            )
        return Run(seconds, int(report.read()) / 1024, output)
