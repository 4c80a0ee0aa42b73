import sys

import pytest

from trials.bounded import TOO_LARGE, run_bounded


@pytest.mark.parametrize(
    ("code", "status", "output"),
    [
        ("import sys; print(sys.argv[1], input())", 0, b"a b\n"),
        ("import os; os.abort()", TOO_LARGE, b""),
        ("raise ValueError", 1, b""),
        pytest.param(
            "bytearray(2**28)",
            TOO_LARGE,
            b"",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory"),
        ),
    ],
)
def test_a_program_tells_how_it_ended(tmp_path, monkeypatch, code, status, output):
    (tmp_path / "program.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    done = run_bounded("program", "a", data=b"b", memory_bytes=2**27, seconds=60)
    assert (done.returncode, done.stdout) == (status, output)


def test_a_program_that_waits_for_ever_is_ended(tmp_path, monkeypatch):
    (tmp_path / "program.py").write_text("import signal; signal.pause()")
    monkeypatch.syspath_prepend(tmp_path)
    assert run_bounded("program", memory_bytes=2**27, seconds=1).returncode == TOO_LARGE
