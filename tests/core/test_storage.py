import numpy as np
import pytest

from sightwalk.core.errors import FormatError, StorageError
from sightwalk.core.formats.bundle import MAX_BUNDLE_BYTES, BundleFormat
from sightwalk.core.storage import draft_path, remove_drafts, written_whole

MODEL = BundleFormat("model", 1)


def write(path, text, meanwhile=lambda: None, **options):
    with written_whole(path, **options) as draft:
        draft.write_text(text)
        meanwhile()


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    write(path := tmp_path / "a.txt", "old")
    with pytest.raises(ZeroDivisionError):
        write(path, "new", lambda: 1 / 0, force=True)
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "old")]


def test_only_the_drafts_of_that_file_or_folder_are_removed(tmp_path):
    path, other = tmp_path / "a [1].txt", draft_path(tmp_path / "a 1.txt")
    for file in (path, other, draft_path(path)):
        file.touch()
    (draft_path(path) / "inner").mkdir(parents=True)
    remove_drafts(path)
    assert set(tmp_path.iterdir()) == {path, other}


def test_a_file_that_appears_meanwhile_is_not_replaced(tmp_path):
    path = tmp_path / "a.txt"
    with pytest.raises(StorageError, match="already exists"):
        write(path, "mine", lambda: path.write_text("theirs"))
    assert [each.read_text() for each in tmp_path.iterdir()] == ["theirs"]


def test_a_bundle_comes_back_as_it_was(tmp_path):
    array = np.arange(6, dtype=np.float32).reshape(2, 3).T
    MODEL.write(tmp_path / "m", {"a": array}, {"site": "Küche"})
    arrays, details = MODEL.read(tmp_path / "m")
    np.testing.assert_array_equal(arrays["a"], array)
    assert details == {"site": "Küche"}


@pytest.mark.parametrize(
    ("written_as", "refusal"),
    [(BundleFormat("library", 1), "not a Sightwalk model"), (BundleFormat("model", 2), "newer")],
)
def test_a_bundle_of_another_kind_or_version_is_refused(tmp_path, written_as, refusal):
    written_as.write(tmp_path / "m", {}, {})
    with pytest.raises(FormatError, match=refusal):
        MODEL.read(tmp_path / "m")


def test_a_cut_or_huge_bundle_is_refused(tmp_path):
    MODEL.write(path := tmp_path / "m", {"a": np.zeros(4)}, {})
    for size in [MAX_BUNDLE_BYTES + 1, *range(path.stat().st_size - 1, -1, -7)]:
        with path.open("r+b") as file:
            file.truncate(size)
        with pytest.raises(FormatError):
            MODEL.read(path)
