"""A raw client that holds documents as an editor does."""

import re
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2)}


class Editor:
    def __init__(self, client, encoding="utf-16", **capabilities):
        self.client = client
        self.texts, self.versions = {}, {}
        self.codec, self.unit = CODECS[encoding]
        client.initialize(capabilities={"general": {"positionEncodings": [encoding]}, **capabilities})

    def type(self, path, text):
        """Make `text` the unsaved content, and return the diagnostics that answer it."""
        uri, is_open = path.as_uri(), path in self.texts
        self.texts[path], version = text, self.versions.get(path, 0) + 1
        self.versions[path] = version
        if is_open:
            params = {"textDocument": {"uri": uri, "version": version}, "contentChanges": [{"text": text}]}
            self.client.notify("textDocument/didChange", params)
        else:
            document = {"uri": uri, "version": version, "languageId": "json", "text": text}
            self.client.notify("textDocument/didOpen", {"textDocument": document})
        pushed = self.client.pushed(
            "textDocument/publishDiagnostics", lambda p: (p["uri"], p.get("version")) == (uri, version)
        )
        self.client.unclaimed.clear()
        return pushed["diagnostics"]

    def save(self, path):
        path.write_bytes(self.texts[path].encode())
        self.client.notify("textDocument/didSave", {"textDocument": {"uri": path.as_uri()}})
        self.client.request("repair/info")

    def position(self, text, offset):
        *lines, last = re.split("\r\n|\n", text[:offset])
        return {"line": len(lines), "character": len(last.encode(self.codec)) // self.unit}

    def offset(self, text, position):
        start = [0, *(match.end() for match in re.finditer("\n", text))][position["line"]]
        return start + len(text[start:].encode(self.codec)[: position["character"] * self.unit].decode(self.codec))

    def text_in(self, path, range):
        text = self.texts[path]
        return text[self.offset(text, range["start"]) : self.offset(text, range["end"])]

    def ask(self, method, path, at=None):
        """`at` is an offset, or text to point just inside."""
        text = self.texts[path]
        offset = text.index(at) + 1 if isinstance(at, str) else at
        place = {} if at is None else {"position": self.position(text, offset)}
        return self.client.request(f"textDocument/{method}", {"textDocument": {"uri": path.as_uri()}, **place})

    def actions(self, uri, diagnostic):
        params = {"textDocument": {"uri": uri}, "range": diagnostic["range"], "context": {"diagnostics": [diagnostic]}}
        return {action["title"]: action for action in self.client.request("textDocument/codeAction", params)}

    def apply(self, action):
        """Returns the path that it changed, which is then open and unsaved."""
        edit = action["edit"]
        if "documentChanges" in edit:
            create, change = edit["documentChanges"]
            assert create["kind"] == "create"
            uri, (text_edit,) = create["uri"], change["edits"]
        else:
            ((uri, (text_edit,)),) = edit["changes"].items()
        path = Path(url2pathname(urlsplit(uri).path))
        assert path.exists() == ("changes" in edit) or path in self.texts
        old = self.texts.get(path) or (path.read_bytes().decode() if path.exists() else "")
        start, end = (self.offset(old, text_edit["range"][side]) for side in ("start", "end"))
        self.type(path, old[:start] + text_edit["newText"] + old[end:])
        return path
