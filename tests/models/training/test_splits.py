from typing import NamedTuple

import pytest

import mixexpl
from corpora.errors import DataError
from corpora.tables.source import as_sources
from models.training.splits import read_splits


class Pair(NamedTuple):
    task_input: str
    gold: str


def split(tables, *, validation=(), exclude=()):
    """`tables` has, by name, rows of a split, a task input and a gold."""
    data = [name for name in tables if name not in validation]
    train, held, left_out = read_splits(
        *map(as_sources, (data, validation, exclude)),
        read=lambda source: [(mark, Pair(*texts)) for mark, *texts in tables[source.name]],
    )
    return [row.gold for row in train], [row.gold for row in held], left_out


def test_one_corpus_never_teaches_the_test_rows_of_another():
    first = [("test", "Why ice?", "It is light."), ("train", "Why ice?", "Own."), ("test", "", "x")]
    second = [
        ("train", "Other", "it is LIGHT"),
        ("train", "why ice", "Another gold."),
        ("validation", "Why ice?", "A third."),
        ("validation", "Fair", "Held."),
        (None, "", "No sample."),
        (None, "Again", "held"),
        (None, "Blank", " "),
    ]
    left_out = {"gold or sample also in test": 3, "gold also in validation": 1, "empty": 1}
    assert split({"a": first, "b": second}) == (["Own.", "No sample."], ["Held."], left_out)


def test_a_tenth_of_the_golds_is_held_out():
    train, held, left_out = split({"a": [(None, str(n), f"gold {n % 50}") for n in range(100)]})
    assert (len(train), len(held), set(train) & set(held), left_out) == (90, 10, set(), {})


def test_named_validation_rows_take_the_place_of_the_datas():
    tables = {
        "a": [("train", "", "a"), ("validation", "", "b"), ("train", "", "e")],
        "b": [(None, "", "c"), ("train", "", "d"), ("test", "", "e")],
    }
    assert split(tables, validation=["b"]) == (["a"], ["c"], {"gold or sample also in test": 1})


def test_a_file_that_is_named_for_validation_serves_whatever_its_one_split():
    tables = {"a": [("train", "", "a")], "b": [("test", "", "b")]}
    assert split(tables, validation=["b"]) == (["a"], ["b"], {})
    tables["a"] += tables["b"]  # A folder, and its own test file.
    assert split(tables, validation=["b"]) == (["a"], ["b"], {})


def test_validation_rows_alone_are_trained_on_and_test_rows_never():
    train, held, _ = split({"dev": [("validation", "", str(n)) for n in range(10)]})
    assert (len(train), len(held)) == (9, 1)
    with pytest.raises(DataError, match="Every row is in the test split"):
        split({"test": [("test", "", "a")]})


@pytest.mark.parametrize("as_table", [False, True])
def test_exclude_takes_a_corpus_or_a_table(demo_corpus, tmp_path, as_table):
    rows = mixexpl.load(demo_corpus).groupby("split").head(1)
    rows[["task_input", "explanation"]].to_csv(tmp_path / "rows.csv")
    own = [("train", "", gold) for gold in rows.explanation]
    own += [("train", sample, "new") for sample in rows.task_input]
    own += [("train", "", "kept"), ("validation", "", "held")]
    found = split({"a": own}, exclude=tmp_path / "rows.csv" if as_table else demo_corpus)
    assert found == (["kept"], ["held"], {"excluded from train": 6})
