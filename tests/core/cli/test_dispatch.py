import sys
from io import BytesIO, TextIOWrapper

import pytest

from sightwalk.core.walks.walk_file import write_walk
from sightwalk.gui.main import main
from tests.core.walks.helpers import some_walk


@pytest.mark.parametrize("command", ["import", "export", "train", "predict", "report"])
def test_not_even_force_writes_a_result_over_its_recording(sightwalk, tmp_path, command):
    write_walk(walk := tmp_path / "a.h5", some_walk(1))
    before = walk.read_bytes()
    assert "being read" in sightwalk(command, walk, "-o", walk, "--force").refusal
    assert walk.read_bytes() == before


def test_a_name_that_the_output_cannot_spell_is_escaped(tmp_path, monkeypatch):
    write_walk(walk := tmp_path / "Łódź.h5", some_walk(1))
    monkeypatch.setattr(sys, "stdout", output := TextIOWrapper(BytesIO(), "cp1252"))
    assert main(["info", str(walk)]) == 0
    output.seek(0)
    assert r"\u0141ód\u017a.h5" in output.read()
