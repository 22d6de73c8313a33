"""Applying the safe fixes to a file's text, and saving that."""

import codecs
import contextlib
import errno
import json
import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from ...core.lint.finding import Fix
from ...core.syntax.edits import apply_edits, drops_comment
from ...core.syntax.outline import outline
from ...workspace.files.source import FileFinding


def safe_fixes(text: str, findings: Iterable[FileFinding]) -> list[Fix]:
    """Those of one file's findings. What would take a comment with it is left to the author."""
    fixes = {repr(finding.fix.edits): finding.fix for finding in findings if finding.fix and finding.fix.is_safe}
    if not fixes:
        return []
    top = outline(text)
    return [fix for fix in fixes.values() if not any(drops_comment(text, top, edit) for edit in fix.edits)]


def fixed(text: str, fixes: list[Fix]) -> str:
    return apply_edits(text, (edit for fix in fixes for edit in fix.edits))


def _encoded_like(data: bytes, text: str) -> bytes:
    encoding = json.detect_encoding(data)
    if encoding in ("utf-16", "utf-32"):  # these would write this machine's byte order
        return f"\ufeff{text}".encode(encoding + ("-le" if data.startswith(codecs.BOM_UTF16_LE) else "-be"))
    return text.encode(encoding)


def save(path: Path, old: str, new: str) -> None:
    """Replaces the file whole or not at all, and only if it still holds `old`. Raises OSError."""
    target = path.resolve()
    data, status = target.read_bytes(), target.stat()
    mended = _encoded_like(data, new)
    if data == mended:  # reached by another link already
        return
    if data != _encoded_like(data, old):
        raise OSError(errno.EAGAIN, "it changed while it was being checked")
    if not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, "it is read-only")
    descriptor, draft = tempfile.mkstemp(prefix=".argrepair-", dir=target.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(mended)
            file.flush()
            os.fsync(descriptor)
        if hasattr(os, "chown"):
            with contextlib.suppress(PermissionError):
                os.chown(draft, status.st_uid, status.st_gid)
        shutil.copymode(target, draft)
        os.replace(draft, target)
    finally:
        Path(draft).unlink(missing_ok=True)
