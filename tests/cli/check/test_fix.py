import codecs
import os
import subprocess

import pytest

from argrepair_server.authoring.check.fixing import save

BEFORE = """\
// Ours, é 😀
[
\t{
\t\tname: 'list', description: 'Lists limit and tags.', /* short */
\t\tinputSchema: {
\t\t\t$defs: {old: {type: 'string'}},
\t\t\tproperties: {
\t\t\t\tlimit: {type: 'int', default: '10'}, // a page
\t\t\t\ttags: {type: 'array'},
\t\t\t},
\t\t\trequried: ['tags'],
\t\t},
\t},
]"""
AFTER = (
    BEFORE.replace("\t\t\t$defs: {old: {type: 'string'}},\n", "")
    .replace("'int', default: '10'", '"integer", default: 10')
    .replace("'array'", "'array', items: {}")
    .replace("['tags'],\n", "['tags'],\n\t\t\ttype: \"object\",\n")
)
FIX = ("--fix", "--target", "openai")


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"], ids=ascii)
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be"), ("", "utf-16-le")],
    ids=ascii,
)
def test_only_the_fixes_change(check, root, mark, encoding, newline):
    path = root / "a.tools.json5"
    path.write_bytes((mark + BEFORE.replace("\n", newline)).encode(encoding))
    done = check(*FIX)
    assert path.read_bytes() == (mark + AFTER.replace("\n", newline)).encode(encoding)
    assert done.err == "a.tools.json5: made 5 safe changes\n" and "0 errors, 1 warning and 1 hint" in done.out
    saved = path.stat()
    left = "a.tools.json5: 2 findings left: no fix is sure to keep what the author meant.\n"
    assert check(*FIX) == done._replace(err=left) and path.stat().st_ino == saved.st_ino


def test_a_link_stays_a_link_and_the_mode_stays(check, root):
    real = check.write("shared/list.txt", BEFORE)
    real.chmod(0o640)
    (root / "tools.json").symlink_to(real)
    check(*FIX)
    assert (root / "tools.json").is_symlink() and real.read_text("utf-8") == AFTER
    assert real.stat().st_mode & 0o777 == 0o640 and os.listdir(real.parent) == [real.name]


def test_the_diff_changes_nothing_and_applies(check, root):
    path = root / "tools.json"
    before, after = (codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode() for text in (BEFORE, AFTER))
    path.write_bytes(before)
    done = check(*FIX, "--diff")
    assert done.status == 1 and path.read_bytes() == before
    subprocess.run(["git", "-c", "core.autocrlf=false", "apply"], input=done.out.encode(), check=True)
    assert path.read_bytes() == after and check(*FIX, "--diff")[:2] == (0, "")


@pytest.mark.parametrize(
    ("text", "flags", "reason"),
    [
        (BEFORE.replace("{old:", "{/* for v2 */ old:"), (), "would remove a comment"),
        (BEFORE, ("--no-hints",), ""),
        (f"{{'x-repair': {{server: 's'}}, tools: {BEFORE}}}", (), "it is a snapshot"),
    ],
    ids=["a comment would go", "not asked for", "a snapshot"],
)
def test_what_is_left_alone(check, text, flags, reason):
    text = text.replace("'10'", "10")
    path = check.write("tools.json", text)
    said = check("--fix", *flags).err
    assert reason in said and reason in check("--diff", *flags).err and "made 1" not in said
    assert path.read_text("utf-8") == text


def test_a_failed_write_loses_nothing(check, root, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = check.write("tools.json", BEFORE)
    monkeypatch.setattr(os, "fsync", full)
    done = check(*FIX)
    assert done.status == 2 and "tools.json is left as it was: No space" in done.err and "unused-def" in done.out
    assert path.read_text("utf-8") == BEFORE and sorted(os.listdir(root)) == [".git", "tools.json"]


def test_an_edit_made_meanwhile_is_kept(check):
    path = check.write("tools.json", "[1]")
    with pytest.raises(OSError, match="changed while"):
        save(path, "[0]", "[2]")
    assert path.read_text() == "[1]"
