from collections import Counter

import pytest

from corpora.rows import SourceCorpus, SourceRow, Unusable
from mixexpl.building.selection import select


def row(sample, gold, split=None, key=""):
    return SourceRow(task_input=sample, task_output="yes", explanation=gold, split=split, key=key)


def chosen(limits=None, **corpora):
    sources = [
        SourceCorpus(name=name, records=records, fingerprints={}, credit="", licence="")
        for name, records in corpora.items()
    ]
    return select(sources, dict.fromkeys(corpora, limits or {}))


def splits_by_gold(records):
    groups, _ = chosen(own=records)
    return {item.text: split for (_, split), items in groups.items() for item in items}


def test_a_leak_keeps_the_most_held_out_row_across_corpora_and_before_the_limit():
    a = [
        row("Q one?", "A.", "train"),
        row("Q2", "Same gold!", "validation"),
        row("Q5", "E", "train"),
    ]
    b = [row("q ONE", "B.", "test"), row("Q3", "same  GOLD", "test")]
    groups, tallies = chosen({"test": 1}, a=a, b=b)
    assert {key: len(items) for key, items in groups.items()} == {
        ("a", "train"): 1,
        ("b", "test"): 1,
    }
    assert tallies["a"].skipped == {"duplicate-across-splits": 2}


def test_a_label_alone_is_no_shared_sample():
    assert len(splits_by_gold([row("", "A", "train"), row("", "B", "test")])) == 2


def test_rows_without_a_split_go_80_10_10_and_stay_put_when_the_file_changes():
    records = [row(f"question {n}", f"gold {n}") for n in range(2_000)]
    splits = splits_by_gold(records)
    shares = {split: count / 2_000 for split, count in Counter(splits.values()).items()}
    assert shares == pytest.approx({"train": 0.8, "validation": 0.1, "test": 0.1}, abs=0.03)
    assert splits_by_gold(records[::-2]).items() <= splits.items()


def test_chains_of_shared_samples_and_golds_stay_together_and_nothing_is_dropped():
    records = [
        row(f"q{n}/{(m + 1) // 2}", f"g{n}/{m // 2}") for n in range(100) for m in (4, 0, 2, 3, 1)
    ]
    groups, tallies = chosen(own=[*records, row("q7/0", "given", "test")])
    assert not tallies["own"].skipped
    homes = {
        (item.task_input.split("/")[0], key[1]) for key, items in groups.items() for item in items
    }
    assert len(homes) == 100
    assert ("q7", "test") in homes


def test_ids_are_unique_and_flawed_rows_are_counted():
    records = [row("q", f"g{n}", "train", key) for n, key in enumerate(["7", "7", "7~2", "7"])]
    records += [row("q", "...", "train"), row("q", "a" * 50_001, "train"), Unusable("odd")]
    groups, tallies = chosen(own=records)
    assert len({item.id for item in groups["own", "train"]}) == 4
    assert tallies["own"].skipped == {"no-explanation": 1, "too-long": 1, "odd": 1}
