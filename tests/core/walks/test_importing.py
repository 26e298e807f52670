import pytest

from sightwalk.core.errors import StorageError
from sightwalk.core.measurements import MarksFrom
from sightwalk.core.walks.export import export_walk
from sightwalk.core.walks.importing import import_walks
from sightwalk.core.walks.opening import open_walk
from tests.core.walks.helpers import some_walk


@pytest.fixture
def source(tmp_path):
    return export_walk(some_walk(), tmp_path / "a.npz")[0]


def test_one_file_becomes_the_named_walk_with_what_was_stated(source):
    target = source.with_name("b.h5")
    result = import_walks(str(source), str(target), site="Hall", marks_from="link")
    info = open_walk(target).info
    assert (info.site, info.marks_from, result.inputs.used) == ("Hall", MarksFrom(), (source,))
    assert repr(result).startswith(f"Wrote {target}")
    with pytest.raises(StorageError, match="force=True"):
        import_walks(source, target)


def test_a_folder_becomes_a_folder_and_no_input_is_ever_replaced(source, tmp_path):
    (walk,) = import_walks([tmp_path], tmp_path / "walks").walks
    assert walk.path == tmp_path / "walks" / "a.h5"
    with pytest.raises(StorageError, match="being read"):
        import_walks(walk.path, walk.path, force=True)
