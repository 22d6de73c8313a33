"""Keeping places true through an edit that leaves a file unreadable."""

import functools
from collections.abc import Callable
from pathlib import Path

from ..syntax.edits import difference
from ..syntax.outline import Span
from .found import Definition, File, Parameter, Place


def moved(found: Definition, text_of: Callable[[Path], str]) -> Definition:
    @functools.cache
    def change(old: File) -> tuple[File, Span, int]:
        new = File(old.path, text_of(old.path))
        return new, difference(old.text, new.text)[0], len(new.text) - len(old.text)

    def move(place: Place) -> Place:
        file, replaced, growth = change(place.file)
        start, end = place.span
        start = start + growth if start >= replaced.end else min(start, replaced.start)
        end = end if end <= replaced.start else max(end, replaced.end) + growth
        return Place(file, Span(start, max(start, end)))

    def move_all(parameters: dict[str, Parameter]) -> dict[str, Parameter]:
        return {name: Parameter(move(item.place), move_all(item.inner)) for name, item in parameters.items()}

    return found._replace(place=move(found.place), parameters=found.parameters and move_all(found.parameters))
