"""Checking answers and printing figures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise RuntimeError(f"{what}: found {found!r:.600}, wanted {wanted!r:.600}")


def figure(number: float) -> str:
    """Three significant digits, with no exponent."""
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints Markdown that also lines up in a terminal."""
    table = [headings, *rows]
    widths = [max(map(len, column)) for column in zip(*table)]
    table.insert(1, ["-" * width for width in widths])
    for row in table:
        print("|", " | ".join(cell.ljust(width) for cell, width in zip(row, widths)), "|")
    print(flush=True)


@dataclass(frozen=True)
class Traffic:
    """Requests, and the bytes of their bodies in both directions."""

    requests: int
    size: int

    def __sub__(self, earlier: "Traffic") -> "Traffic":
        return Traffic(self.requests - earlier.requests, self.size - earlier.size)

    def __str__(self) -> str:
        return f"{self.requests} / {figure(self.size / 1000)}"


@dataclass(frozen=True)
class Comparison:
    """Less is better. Our figure must be `factor` times below the peer's, or else within `limit`."""

    HEADINGS: ClassVar = (
        "Measure", "Ours", "Peer", "Ratio", "Target", "Met", "Bare", "Our requests / KB", "Peer's requests / KB",
    )  # fmt: skip

    name: str
    ours: float
    peer: float | None = None
    factor: float | None = None
    limit: float | None = None
    bare: float | None = None
    our_traffic: Traffic | None = None
    peer_traffic: Traffic | None = None

    @property
    def is_met(self) -> bool:
        beats_peer = self.factor is None or self.ours * self.factor <= (self.peer or 0)
        return beats_peer and (self.limit is None or self.ours <= self.limit)

    def cells(self) -> list[str]:
        target = f"{self.factor}×" if self.factor else f"≤ {self.limit}" if self.limit else ""
        return [
            self.name,
            figure(self.ours),
            figure(self.peer) if self.peer else "",
            f"{figure(self.peer / self.ours)}×" if self.peer else "",
            target,
            target and ("yes" if self.is_met else "NO"),
            figure(self.bare) if self.bare else "",
            str(self.our_traffic or ""),
            str(self.peer_traffic or ""),
        ]
