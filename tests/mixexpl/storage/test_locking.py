from concurrent.futures import ThreadPoolExecutor

import pytest

from mixexpl.errors import CorpusError, SettingsError
from mixexpl.storage.files import atomic, sole_writer
from mixexpl.storage.locking import differences, locked_folder


def write(path, text, **options):
    with atomic(path, **options) as temporary:
        temporary.write_text(text)


def test_a_second_writer_of_one_output_is_refused(tmp_path):
    out = tmp_path / "out.csv"
    with sole_writer(out), ThreadPoolExecutor() as other:
        write(out, "first")
        with pytest.raises(CorpusError, match="still writing"):
            other.submit(write, out, "second").result()
    with pytest.raises(SettingsError, match="exists"):
        write(out, "late", overwrite=False)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["first"]


def test_only_this_outputs_stale_parts_are_cleared(tmp_path):
    for name in (".a[1].csv.77.part", ".a[1].csv.bak.77.part"):
        (tmp_path / name).touch()
    write(tmp_path / "a[1].csv", "")
    assert {path.name for path in tmp_path.iterdir()} == {"a[1].csv", ".a[1].csv.bak.77.part"}


def test_work_is_removed_only_by_its_holder_and_once_spent(tmp_path):
    work = tmp_path / ".work"
    with locked_folder(work, busy=KeyError(), is_spent=lambda: False):
        (work / "half").touch()
        with pytest.raises(KeyError), locked_folder(work, busy=KeyError(), is_spent=lambda: True):
            pass
    assert [path.name for path in work.iterdir()] == ["half"]
    with locked_folder(work, busy=KeyError(), is_spent=lambda: True):
        pass
    assert not work.exists()


def test_settings_are_compared_as_they_are_stored():
    assert (
        differences({"a": (1,), "b": {2: 3}, "c": 1}, {"a": [1], "b": {"2": 3}, "d": 1}) == "c, d"
    )
