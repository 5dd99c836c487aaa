"""Printing and saving a benchmark's figures."""

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def publish(figures: Mapping[str, object], as_json: bool, path: Path | None = None) -> None:
    text = json.dumps(figures, indent=2)
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n", encoding="utf-8")
    width = max(map(len, figures))
    print(
        text if as_json else "\n".join(f"{name:<{width}}  {_shown(value)}" for name, value in figures.items())
    )


def publish_rows(rows: Iterable[tuple[str, T]], as_json: bool, line: Callable[[str, T], str]) -> None:
    """Each line is printed as its row comes, and JSON at the end."""
    if as_json:
        print(json.dumps(dict(rows), indent=2))
    else:
        for name, row in rows:
            print(line(name, row), flush=True)


def as_line(name: str, row: Mapping[str, object]) -> str:
    return f"{name}: " + ", ".join(f"{figure} {_shown(value)}" for figure, value in row.items())


def _shown(value: object) -> str:
    match value:
        case {"value": figure, "count": count, "undecided": undecided}:
            return (
                f"{'-' if figure is None else f'{figure:.3f}':>7}  of {count}"
                + f", {undecided} undecided" * bool(undecided)
            )
        case str():
            return value
    return json.dumps(value)
