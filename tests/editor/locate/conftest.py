import pytest

from argrepair_server.editor.locate.files import Files
from argrepair_server.editor.locate.found import Wanted
from argrepair_server.editor.locate.index import Index
from argrepair_server.workspace.files.watched import stamp_of


class Project:
    """Source files, and the search of them."""

    def __init__(self, root):
        self.root, self.index, self.paths = root, Index(Files(stamp_of)), []

    def write(self, files):
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
            self.paths.append(path)
        self.index.look_at(self.paths)

    def find(self, name, parameters=None, **more):
        """`parameters` has spaces between the names."""
        tool = Wanted(name, parameters=None if parameters is None else frozenset(parameters.split()), **more)
        return self.index.find({tool}).get(tool)

    def file_of(self, *arguments, **more):
        found = self.find(*arguments, **more)
        return found and str(found.place.file.path.relative_to(self.root))

    def check(self, files, name, path):
        """The place of `path` in the tool `name` must be what the files have between « and »."""
        ((marked, text),) = ((file, text) for file, text in files.items() if "«" in text)
        self.write({file: text.replace("«", "").replace("»", "") for file, text in files.items()})
        place = self.find(name).place_of_path(path)
        assert (place.file.path, place.text) == (self.root / marked, text[text.index("«") + 1 : text.index("»")])
        assert place.span.start == text.index("«")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
