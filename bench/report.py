#!/usr/bin/env python3
"""Usage: report.py PAGE CHART <ROWS

Puts the benchmarks' rows between the two markers in PAGE, and draws their ratios in CHART.
Lines that are not rows become notes below the table.
"""

import math
import os
import re
import sys
from dataclasses import dataclass
from html import escape
from pathlib import Path

BEGIN, END = "<!-- bench/run writes from here -->", "<!-- to here -->"
LABEL_WIDTH, PIXELS_PER_DOUBLING, ROW_HEIGHT = 470, 55, 18


@dataclass
class Row:
    work: str
    peer: str
    our_micros: float
    peer_micros: float

    @property
    def ratio(self) -> float:
        return self.peer_micros / self.our_micros


def parse(line: str) -> Row:
    work, peer, ours, theirs, _ = (cell.strip() for cell in line.strip("|").split("|"))
    return Row(work, peer, float(ours), float(theirs))


def duration(micros: float) -> str:
    value, unit = (micros, "µs") if micros < 1e3 else (micros / 1e3, "ms")
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:#.3g} {unit}"


def processor() -> str:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{os.cpu_count()} cores of an {name[1] if name else 'unnamed processor'}"


def table(rows: list[Row]) -> list[str]:
    head = ["| Work | Peer | qcrypt | Peer's time | Times as fast |", "|---|---|--:|--:|--:|"]
    return head + [
        f"| {row.work} | {row.peer} | {duration(row.our_micros)} | {duration(row.peer_micros)} "
        f"| {row.ratio:.2f} |"
        for row in rows
    ]


def chart(rows: list[Row]) -> str:
    """Bars on a logarithmic scale, from the line where qcrypt and the peer are equal."""
    offsets = [PIXELS_PER_DOUBLING * math.log2(row.ratio) for row in rows]
    parity = LABEL_WIDTH - min(0, *offsets)
    width, height = parity + max(0, *offsets) + 60, ROW_HEIGHT * (len(rows) + 3)
    shapes = [
        f'<rect width="{width:.0f}" height="{height}" fill="white"/>',
        '<text x="10" y="20" font-weight="bold">'
        f"Times as fast as the peer, on {escape(processor())}</text>",
    ]
    for number, (row, offset) in enumerate(zip(rows, offsets), start=3):
        y, colour = ROW_HEIGHT * number, "#2a7ab0" if offset >= 0 else "#c0502a"
        shapes += [
            f'<text x="{LABEL_WIDTH - 8}" y="{y - 5}" text-anchor="end">'
            f"{escape(row.work)} / {escape(row.peer)}</text>",
            f'<rect x="{parity + min(offset, 0):.1f}" y="{y - 16}" width="{abs(offset):.1f}" '
            f'height="14" fill="{colour}"/>',
            f'<text x="{parity + max(offset, 0) + 5:.1f}" y="{y - 5}">{row.ratio:.2f}</text>',
        ]
    shapes.append(f'<path d="M{parity:.1f} 32V{height - 14}" stroke="black"/>')
    size = f'viewBox="0 0 {width:.0f} {height}" font-family="sans-serif" font-size="12"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *shapes, "</svg>\n"])


def main() -> None:
    page, picture = (Path(argument) for argument in sys.argv[1:])
    lines = [line.strip() for line in sys.stdin if line.strip()]
    rows = [parse(line) for line in lines if line.startswith("|")]
    notes = [f"- {line}" for line in lines if not line.startswith("|")]
    section = [f"Measured on {processor()}.", "", *table(rows), "", *notes]
    before, rest = page.read_text().split(BEGIN)
    page.write_text("\n".join([before + BEGIN, *section, END + rest.split(END)[1]]))
    picture.write_text(chart(rows))


if __name__ == "__main__":
    main()
