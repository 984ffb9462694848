import json
import shutil
import zipfile
from collections import Counter

import pytest

from corpora.errors import DataError
from corpora.published.catalog import CORPORA
from corpora.published.reading import DEMO_DIR, read_corpus
from corpora.rows import SourceRow


def outcomes(source):
    return Counter(getattr(record, "reason", None) or record.split for record in source.records)


@pytest.fixture
def data(tmp_path):
    return shutil.copytree(DEMO_DIR, tmp_path / "data")


def append(path, text):
    with path.open("a", encoding="utf-8") as file:
        file.write(text)


@pytest.mark.parametrize("name", CORPORA)
def test_the_demo_has_every_split_and_no_unusable_row(name):
    source = read_corpus(name, DEMO_DIR)
    assert set(outcomes(source)) == {"train", "validation", "test"}
    assert "model-written" in source.credit


def test_sen_making_names_the_true_sentence(data):
    record = {"id": "1", "sentence0": "fish fly", "sentence1": "fish swim", "false": 0}
    lines = [record | {"A": "no", "B": "fish have no wings", "reason": "B"}] * 9
    lines += [record | {"false": 1, "reason": "A"}, record | {"sentence1": "fish fly"}, []]
    (data / "sen_making/dataset.jsonl").write_text("\n".join(map(json.dumps, lines)) + "\n{cut")
    source = read_corpus("sen_making", data)
    row = next(record for record in source.records if isinstance(record, SourceRow))
    assert row.task_input == "Sentence 1 is fish fly. Sentence 2 is fish swim."
    assert (row.task_output, row.explanation) == ("Sentence 2 is true.", "fish have no wings")
    assert outcomes(source) == {
        "train": 9,
        "no-explanation": 1,
        "identical-sentences": 1,
        "malformed-record": 2,
    }


def test_science_qa_is_latin_1_and_is_cut_after_dropping_unexplained_rows(data):
    [path] = (data / "science_qa").iterdir()
    rows = [f"q{n},B,At 0°C\x9d it freezes.,When? (A) hot (B) cold (C) never" for n in range(10)]
    rows = ["questionID,AnswerKey,justification,question", *["x,A,,Why? (A) so"] * 5, *rows]
    path.write_bytes("\r\n".join(rows).encode("latin-1"))
    source = read_corpus("science_qa", data)
    assert outcomes(source) == {"train": 8, "validation": 1, "test": 1, "no-explanation": 5}
    assert source.records[-1].explanation == "At 0°C it freezes."
    assert source.records[-1].task_output == "The answer is (B) cold."


def test_liar_plus_counts_swallowed_and_empty_records(data):
    middle = "\t" * 12
    append(data / "liar_plus/val2.tsv", f'9\t9.json\ttrue\t"One\tclaim\n10\tAnother"{middle}Why.\n')
    append(data / "liar_plus/val2.tsv", f"9\t9.json\ttrue\tA claim{middle}\n")
    counts = outcomes(read_corpus("liar_plus", data))
    assert (counts["validation"], counts["malformed-record"], counts["no-explanation"]) == (4, 1, 1)


@pytest.mark.parametrize("index_name", ["", "\t", "Unnamed: 0\t"])
def test_pubhealth_from_its_archive_whether_or_not_the_index_is_named(data, index_name):
    folder = data / "pubhealth"
    expected = read_corpus("pubhealth", data).records
    flawed = (
        "7\t1\tshort\n7\t2\tA claim\t\tnan\t\t\t\ttrue\t\n7\t3\tA claim\t\tWhy.\t\t\t\tsnopes\t\n"
    )
    (folder / "test.tsv").write_text(index_name + (folder / "test.tsv").read_text() + flawed)
    with zipfile.ZipFile(folder / "PUBHEALTH.zip", "w") as archive:
        for path in folder.glob("*.tsv"):
            archive.write(path, f"PUBHEALTH/{path.name}")
            path.unlink()
    records = read_corpus("pubhealth", data).records
    assert records[:-3] == expected
    assert [r.reason for r in records[-3:]] == [
        "malformed-record",
        "no-explanation",
        "unknown-label",
    ]


def test_e_delta_nli_reads_the_conceptnet_file_and_passes_on_no_worker_id(data):
    (data / "e_delta_nli/train_rationalized_conceptnet.jsonl").write_text(
        '{"WorkerId": "SECRET", "Input_premise": "A dog runs", "Input_hypothesis": "It plays.", '
        '"Answer_Attenuator_modifier": NaN, "Attenuator_conceptnet_supervision": "", '
        '"Answer_Intensifier_modifier": "It has a ball.", '
        '"Intensifier_conceptnet_supervision": ["A ball is a toy.", ""]}\n'
    )
    records = read_corpus("e_delta_nli", data).records
    assert (records[0].reason, records[2].reason) == ("no-update", "no-explanation")
    assert (
        records[1].task_input
        == "Premise is A dog runs. Hypothesis is It plays. Update is It has a ball."
    )
    assert records[1].task_output == "The update strengthens the hypothesis."
    assert "SECRET" not in repr(records)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("aqua_rat/dev.json", None, r"has no dev.json. Save https://.*/dev.json as"),
        ("aqua_rat/dev.json", b"", "is empty, or not in the format of AQuA-RAT"),
        ("aqua_rat/dev.json", b"\xff\xfe", "is damaged"),
        ("pubhealth/dev.tsv", b"a\tb\n", "has no column 'claim_id'"),
        ("pubhealth/PUBHEALTH.zip", b"PK\x03", "is damaged"),
    ],
)
def test_a_bad_file_is_named(data, file, content, message):
    if content is None:
        (data / file).unlink()
    else:
        (data / file).write_bytes(content)
    with pytest.raises(DataError, match=message):
        read_corpus(file.split("/")[0], data)


def test_the_real_corpora(data_dir):
    counts = {name: outcomes(read_corpus(name, data_dir)) for name in CORPORA}
    assert counts["science_qa"] == {
        "train": 290,
        "validation": 36,
        "test": 37,
        "no-explanation": 69,
    }
    assert counts["sen_making"].total() == 2_021
    assert counts["liar_plus"].total() == 10_240 + 1_284 + 1_267
    assert all(min(count["train"], count["validation"], count["test"]) for count in counts.values())
