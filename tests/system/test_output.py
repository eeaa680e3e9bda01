import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rbmcli._system.output import Output


def test_an_interrupted_write_leaves_the_older_file_and_nothing_else():
    def interrupted():
        with Output("a", "csv", keep_backup=True).open() as stream:
            stream.write(b"new")
            raise KeyboardInterrupt

    Path("a").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("a", "old")]


def test_a_file_gets_the_umasks_permissions():
    before = os.umask(0o027)
    try:
        Output("a", "csv").write(b"1")
    finally:
        os.umask(before)
    assert stat.S_IMODE(Path("a").stat().st_mode) == 0o640


def test_a_link_is_written_through():
    Path("link").symlink_to("target")
    Output("link", "csv").write(b"1")
    assert Path("link").is_symlink()
    assert Path("target").read_text() == "1"


def test_a_named_pipe_is_written_in_place():
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(Path("pipe").read_bytes)
        Output("pipe", "csv").check([])
        Output("pipe", "csv").write(b"1")
        assert received.result() == b"1"
    assert Path("pipe").is_fifo()
