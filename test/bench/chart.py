"""Draws each scenario's ratio of `srt` to its baseline as a bar, in SVG."""

from html import escape

from report import Report

WIDTH, LEFT, TOP, ROW, UNIT = 640, 230, 40, 24, 260  # UNIT is the length of a ratio of 1.
LONGEST = 1.4


def bars_of(reports: list[Report]) -> list[tuple[str, float]]:
    """Only of the scenarios that compare us with HAProxy or bubblewrap."""
    bars = []
    for report in reports:
        for peer, suffix in (("srt", ""), ("srt-decider", ", with a decider")):
            ratio = report.ratio(peer)
            if ratio and report.scenario.baseline.startswith(("haproxy", "bwrap")):
                bars.append((report.name + suffix, ratio))
    return bars


def draw(bars: list[tuple[str, float]]) -> str:
    height = TOP + ROW * len(bars) + 12
    parity = LEFT + UNIT
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        'font-family="sans-serif" font-size="13">',
        "<title>Cost relative to HAProxy, or to bubblewrap for a launch. Shorter is better.</title>",
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{parity}" y="{TOP - 16}" text-anchor="middle">HAProxy, or bubblewrap = 1</text>',
        f'<path d="M{parity} {TOP - 10}V{height - 8}" stroke="#555" stroke-dasharray="4 3"/>',
        *(_bar(label, ratio, TOP + ROW * number) for number, (label, ratio) in enumerate(bars)),
        "</svg>\n",
    ])


def _bar(label: str, ratio: float, top: int) -> str:
    length = round(UNIT * min(ratio, LONGEST))
    colour = "#2b6cb0" if ratio <= 1 else "#c05621"
    return (f'<text x="{LEFT - 56}" y="{top + 13}" text-anchor="end">{escape(label)}</text>'
            f'<text x="{LEFT - 10}" y="{top + 13}" text-anchor="end">{ratio:.2f}</text>'
            f'<rect x="{LEFT}" y="{top}" width="{length}" height="{ROW - 7}" fill="{colour}"/>')
