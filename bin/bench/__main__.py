"""Measures the release binaries: `python3 bin/bench [peers|tools|logs]`. See docs/performance.md."""

import argparse
import sys
import tempfile
from pathlib import Path

import drafting
import logs
import programs
import replaying
import serving
import sweep
from console import SIZES
from results import Comparison, print_table


def compare_with_peers(folder: Path) -> bool:
    """Returns whether every target is met."""
    programs.install_peers()
    comparisons: list[Comparison] = []
    for part in (serving.compare, logs.compare, replaying.compare, drafting.compare):
        comparisons += part(folder)
    print_table(Comparison.HEADINGS, [comparison.cells() for comparison in comparisons])
    return all(comparison.is_met for comparison in comparisons)


def main() -> int:
    parser = argparse.ArgumentParser(prog="bin/bench", description=__doc__)
    parser.set_defaults(part="peers")
    parts = parser.add_subparsers(dest="part")
    parts.add_parser("peers", help="ours beside the peers, exiting 1 if a target is missed (the default)")
    tools = parts.add_parser("tools", help="every tool over stdio, HTTP and the command line, and the subcommands")
    tools.add_argument("--size", choices=SIZES, action="append", help="default: all")
    review = parts.add_parser("logs", help="every subcommand that reads a log")
    review.add_argument("--records", type=int, default=10_000_000, help="each takes about 700 bytes of disk")
    arguments = parser.parse_args()

    programs.build()
    # Not the system's temporary folder, which may be in memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(dir=programs.WORKSHOP) as name:
        folder = Path(name)
        if arguments.part == "tools":
            for size in arguments.size or SIZES:
                sweep.measure(folder, SIZES[size])
        elif arguments.part == "logs":
            logs.measure(folder, arguments.records)
        elif not compare_with_peers(folder):
            return 1
    return 0


sys.exit(main())
