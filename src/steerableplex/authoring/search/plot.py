"""A sweep's plot: a mark for each call, stacked over its value."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import count
from xml.etree.ElementTree import Element, SubElement, tostring

from steerableplex.authoring.search.axis import plain
from steerableplex.authoring.search.boundary import Boundary
from steerableplex.core.text.printable import printable
from steerableplex.evaluation.result import Outcome

MARKS: dict[Outcome, str] = {"passed": "✓", "failed": "✗", "invalid": "?", "error": "!"}
"""They differ in shape, so that the plot reads without colour."""

_COLOURS: dict[Outcome, str] = {
    "passed": "#1a7f37",
    "failed": "#cf222e",
    "invalid": "#9a6700",
    "error": "#8250df",
}
_WIDTH, _MARGIN, _TOP, _ROW = 760, 50, 70, 24
_LETTER_WIDTH = 8


def stacks(boundary: Boundary) -> list[list[Outcome]]:
    """The outcomes at each level, in the order of the range."""
    return [[probe.outcome for probe in boundary.probes if probe.level == at] for at in range(boundary.size)]


def svg(title: str, name: str, values: Sequence[Decimal], boundary: Boundary) -> bytes:
    columns = stacks(boundary)
    axis_y = _TOP + _ROW * max(3, *map(len, columns))
    root = Element(
        "svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {_WIDTH} {axis_y + 80}", role="img"
    )
    root.attrib |= {"font-family": "sans-serif", "font-size": "13", "text-anchor": "middle"}

    def add(tag: str, text: str = "", **attributes: object) -> None:
        named = {key.replace("_", "-"): str(value) for key, value in attributes.items()}
        SubElement(root, tag, named).text = printable(text)

    def x_of(level: int) -> int:
        share = (values[level] - values[0]) / (values[-1] - values[0])
        return _MARGIN + round(share * (_WIDTH - 2 * _MARGIN))

    add("title", title)
    add("rect", width="100%", height="100%", fill="white")
    add("text", title, x=_WIDTH // 2, y=28, font_size=min(15, 1400 // len(title)), font_weight="bold")
    if boundary.passes_at and boundary.fails_at:
        left, right = sorted(x_of(level.index) for level in (boundary.passes_at, boundary.fails_at))
        add("rect", x=left, y=_TOP - 12, width=right - left, height=axis_y - _TOP + 12, fill="#eaeef2")
    if (required := boundary.required) is not None:
        x = x_of(required)
        add("line", x1=x, x2=x, y1=_TOP - 12, y2=axis_y, stroke="#8c959f", stroke_dasharray="3")
        add("text", "required", x=x, y=_TOP - 17)
    add("line", x1=_MARGIN, x2=_WIDTH - _MARGIN, y1=axis_y, y2=axis_y, stroke="black")

    # Where labels would collide, those of the answer win.
    labelled: list[int] = []
    room = _LETTER_WIDTH * (1 + max(len(plain(value)) for value in values))
    answer = [level.index for level in (boundary.passes_at, boundary.fails_at) if level]
    for level in dict.fromkeys([*answer, 0, len(values) - 1, *range(len(values))]):
        x = x_of(level)
        add("line", x1=x, x2=x, y1=axis_y, y2=axis_y + 4, stroke="black")
        if all(abs(x - other) >= room for other in labelled):
            labelled.append(x)
            add("text", plain(values[level]), x=x, y=axis_y + 19)
        for y, outcome in zip(count(axis_y - 8, -_ROW), columns[level]):
            add("text", MARKS[outcome], x=x, y=y, fill=_COLOURS[outcome], font_size=20)
    add("text", name, x=_WIDTH // 2, y=axis_y + 42)
    for x, (outcome, mark) in zip(count(_WIDTH // 2 - 135, 90), MARKS.items()):
        add("text", f"{mark} {outcome}", x=x, y=axis_y + 68, fill=_COLOURS[outcome])
    drawing: bytes = tostring(root, encoding="utf-8")
    return drawing
