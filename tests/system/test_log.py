from argrepair_server.system import log_file
from argrepair_server.system.log import log


def test_the_log_keeps_one_earlier_file_and_the_newest_lines(state, monkeypatch):
    monkeypatch.setattr(log_file, "MAX_BYTES", 1000)
    for number in range(200):
        log(f"line {number} of 100%s")
    files = sorted(state.iterdir())
    assert [file.name for file in files] == ["argrepair.log", "argrepair.log.1"]
    assert all(file.stat().st_size <= 1000 for file in files)
    assert files[0].read_text().endswith("line 199 of 100%s\n")


def test_a_log_that_cannot_be_written_is_passed_over_in_silence(state, capfd):
    (state / "argrepair.log").mkdir()
    log("a line")
    assert capfd.readouterr() == ("", "")
