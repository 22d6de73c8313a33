"""Helpers for the inside of tools. Only a tool can know that these apply, so the cascade leaves them alone."""

import json
import os
import re
import unicodedata
from collections.abc import Collection, Mapping
from pathlib import Path
from urllib.parse import unquote, urlsplit

__all__ = ["existing_path", "ignored_fields", "path_spelling", "preview_brief", "restore_scheme"]

_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")
# "@types/node" and ":memory:" are names; "@/srv", "@~/a" and ":src/a.py" have a stray sign.
_STRAY_SIGN = re.compile(r"\A(?:@(?=[/~]|[A-Za-z]:[\\/]|[a-z][a-z0-9+.\-]*://)|:(?=[^:]+\Z|[A-Za-z]:[\\/]|[a-z]+://))")
_SHELL_ESCAPE = re.compile(r"""\\([ \t'"()\[\]{}&;$!#*?<>|`~])""")
_SCREENSHOT_TIME = re.compile(r"(?<=\d) (?=[AaPp]\.?[Mm]\b)")
_COLLAPSED = re.compile(r"\A((?:https?|ftps?|wss?):)/(?=[^/\s])", re.IGNORECASE)
_ESCAPES_CUT = re.compile(r"(?<!\\)((?:\\\\)*)(?:\\u[dD][89abAB][0-9a-fA-F]{2})?(?:\\(?:u[0-9a-fA-F]{0,3})?)?\Z")
_BODY = re.compile(r'(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+')
_SIGN_OF_ESCAPING = re.compile(r"""\\["\\/u]|[^\s"'`\\]\\n""")
_DRIVE = re.compile(r"\b[A-Za-z]:\\[^n]|\b[A-Za-z]:\\n[a-z]")


def _without_decoration(path: str) -> str:
    path = _STRAY_SIGN.sub("", path)
    if not path.lower().startswith("file://"):
        return path
    try:
        url = urlsplit(path.replace("?", "%3F").replace("#", "%23"))
    except ValueError:
        return path
    if url.netloc.lower() not in ("", "localhost"):
        return path
    local = unquote(url.path, errors="surrogateescape")
    return local[1:] if os.name == "nt" and local[2:3] == ":" else local


def path_spelling(path: str) -> str:
    """The path that a model means: without a stray `:` or `@`, with plain spaces, and not as a `file://` URL."""
    return _SPACES.sub(" ", _without_decoration(path))


def existing_path(path: str, *, base: str | os.PathLike[str] = ".") -> Path | None:
    """The spelling of `path` that exists, for a tool that reads. None if none does, or two different files do.

    The path as sent wins. Then come its `path_spelling`, and that with shell escapes removed, in NFD or NFC, with a
    curly apostrophe, or with the narrow space of a macOS screenshot's name. A relative path starts at `base`.
    """

    def there(spelling: str) -> Path | None:
        found = Path(base, os.path.expanduser(spelling))
        return found if spelling and os.path.exists(found) else None

    plain = path_spelling(path)
    if found := there(path) or there(_without_decoration(path)) or there(plain):
        return found
    spellings = {plain, _SHELL_ESCAPE.sub(r"\1", plain)}
    spellings |= {item.replace("'", "’") for item in spellings}
    spellings |= {_SCREENSHOT_TIME.sub("\u202f", item) for item in spellings}
    spellings |= {unicodedata.normalize(form, item) for item in spellings for form in ("NFD", "NFC")}
    files = [found for spelling in sorted(spellings) if (found := there(spelling))]
    return files[0] if files and all(files[0].samefile(other) for other in files) else None


def restore_scheme(url: str) -> str:
    """`https://host` for `https:/host`, as path normalisation leaves it."""
    return _COLLAPSED.sub(r"\1//", url)


def ignored_fields(arguments: Mapping[str, object], used: Collection[str]) -> list[str]:
    """The keys with a value that are not among those that the selected mode has `used`, to list in the result."""
    return [key for key, value in arguments.items() if key not in used and value is not None]


def preview_brief(text: str) -> str:
    """A brief that is still streaming, decoded for display if it was escaped twice. Never run what this returns.

    The cascade decides on the whole text, and may decide otherwise.
    """
    whole = _ESCAPES_CUT.sub(r"\1", text, count=1)  # an escape may have only half arrived
    if not _BODY.fullmatch(whole) or not _SIGN_OF_ESCAPING.search(whole) or _DRIVE.search(whole):
        return text
    decoded: str = json.loads(f'"{whole}"')
    return text if "\\" in decoded and _BODY.fullmatch(decoded) else decoded
