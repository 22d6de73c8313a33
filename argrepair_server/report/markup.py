"""HTML is built as a tree, so that a name from a model can only ever be text."""

from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element

from ..syntax.words import printable


def tag(name: str, *inner: Element | str | None, **attributes: str) -> Element:
    """`name` may end in a class, as in `p.note`."""
    name, _, kind = name.partition(".")
    element = Element(name, {"class": kind, **attributes} if kind else attributes)
    for item in inner:
        if isinstance(item, Element):
            element.append(item)
        elif item and len(element):
            element[-1].tail = (element[-1].tail or "") + printable(item)
        elif item:
            element.text = (element.text or "") + printable(item)
    return element


def folded(items: list[Element], shown: int, joined: Callable[[list[Element]], Element]) -> Iterator[Element]:
    yield joined(items[:shown])
    if rest := items[shown:]:
        yield tag("details.more", tag("summary", f"{len(rest):,} more"), joined(rest))
