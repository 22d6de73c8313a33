import pytest

from argrepair_server.system.text import TextError, decode

TEXT = '{\n"a": "é😀"}'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_every_utf_encoding_is_read(encoding):
    assert decode(TEXT.encode(encoding)) == TEXT


def test_a_bad_byte_is_reported_with_its_line():
    with pytest.raises(TextError, match="line 2: the text is not valid UTF-8"):
        decode('{\n"a": "é"}'.encode("cp1252"))
