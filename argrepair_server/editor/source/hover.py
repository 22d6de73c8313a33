"""Hover on a tool's name or on a parameter, in source code: how models get it wrong."""

from collections.abc import Iterator
from pathlib import Path

from ...authoring.report.summary import saved_report
from ...core.policy.entry import label
from ...core.syntax.outline import Span
from ..documents import Editor
from ..faults import is_at, of_faults
from ..locate.found import Definition, Place
from .arrivals import all_wanted, with_counts


def hover_in_source(editor: Editor, path: Path, offset: int) -> tuple[Span, str] | None:
    workspace, markup = editor.view.workspace, editor.markup
    editor.counted = with_counts(workspace)
    if not editor.search.ask(all_wanted(editor)):
        return None
    # Several tools may share a model, and one tool may have arrived in several versions.
    said: dict[str, str] = {}
    span = None
    for tool, found in editor.search.found.items():
        here = (place for place in _places(found) if place.file.path == path)
        if place := next((place for place in here if place.span.start <= offset < place.span.end), None):
            report, name = saved_report(workspace, tool.name), label(tool.name, tool.server)
            faults = report.faults_of(tool.name, tool.server or "")
            if place == found.place:
                outcomes = report.outcomes_of(tool.name, tool.server or "")
                lines = [f"{markup.bold(name)}: {outcomes}", of_faults(markup, faults)] if outcomes.calls else []
            else:
                faults = [fault for fault in faults if is_at(fault, place, found.place_of_path)]
                lines = [markup.bold(name), of_faults(markup, faults)] if faults else []
            if lines:
                span, said[name] = place.span, "\n\n".join(filter(None, lines))
    return (span, "\n\n".join(text for _, text in sorted(said.items()))) if span else None


def _places(found: Definition) -> Iterator[Place]:
    yield found.place
    waiting = list((found.parameters or {}).values())
    for parameter in waiting:  # grows as it is read
        yield parameter.place
        waiting += parameter.inner.values()
