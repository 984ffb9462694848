"""Every reader finds the same sample, whichever way a table holds it."""

import pandas as pd
import pytest

from corpora.errors import DataError
from corpora.labelled import TextColumns, read_texts
from corpora.pairs import read_pairs
from corpora.samples import read_samples
from corpora.tables import Source, read_chunks, write_table
from corpora.user_source import Columns, read_user_source

ASK, REPLY = "Why does ice float?", "It is light."
USER, ASSISTANT = {"role": "user", "content": ASK}, {"role": "assistant", "content": REPLY}
CHATS = [
    {"messages": [USER, ASSISTANT]},
    {"prompt": "A summary", "messages": [USER, ASSISTANT, {"role": "user", "content": "Thanks."}]},
    {"question": ASK, "messages": [ASSISTANT | {"content": [{"type": "text", "text": REPLY}]}]},
    {"conversations": [{"from": "human", "value": ASK}, {"from": "gpt", "value": REPLY}]},
    {"prompt": [USER], "completion": [ASSISTANT]},
    {"prompt": ASK, "completion": REPLY},
    {"Prompt": ASK, "Response": REPLY},
]


@pytest.fixture
def saved(tmp_path):
    def saved(name="rows.jsonl", **row):
        write_table({name: [cell] for name, cell in row.items()}, tmp_path / name)
        return tmp_path / name

    return saved


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet"])
@pytest.mark.parametrize("row", CHATS)
def test_a_chats_last_reply_is_the_gold_or_the_hypothesis(saved, row, name):
    path = saved(name, **row)
    [built], pairs, samples = read_user_source(path).records, read_pairs(path), read_samples(path)
    assert (built.task_input, built.task_output, built.explanation) == (ASK, "", REPLY)
    assert (pairs.samples(), pairs.hypothesis, pairs.explanation) == ([ASK], [REPLY], None)
    assert (samples.samples[0].text, samples.hypothesis) == (ASK, [REPLY])


def test_earlier_turns_are_the_sample(saved):
    pairs = read_pairs(saved(messages=[USER, ASSISTANT, USER, ASSISTANT | {"content": "Again."}]))
    assert (pairs.task_input, pairs.hypothesis) == ([f"{ASK}\n\n{REPLY}\n\n{ASK}"], ["Again."])
    assert read_pairs(saved(messages=[USER])).hypothesis == [""]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"messages": "hello"}, "line 1: 'messages' must hold a list of turns"),
        ({"prompt": "a", "completion": "b", "response": "c"}, "either could be the reply"),
        ({"question": "a", "answer": "b", "explanation": "c"}, "no column 'hypothesis'"),
        ({"premise": "a", "hypothesis": "b", "label": "neutral"}, "the inference's own"),
    ],
)
def test_an_unclear_hypothesis_is_refused(saved, row, message):
    with pytest.raises(DataError, match=message):
        read_pairs(saved(**row)).require("hypothesis")


@pytest.mark.parametrize(
    ("row", "sides"),
    [
        ({"question": ASK, "answer": "less dense"}, (ASK, "The answer is less dense.")),
        (
            {"premise": "It snows", "nli_hypothesis": "It is cold.", "label": "Neutral"},
            ("Premise is It snows. Hypothesis is It is cold.", "The label is neutral."),
        ),
    ],
)
def test_all_readers_know_the_same_names(saved, caplog, row, sides):
    path = saved(**row, hypothesis="So so.", explanation="So.")
    pairs = read_pairs(path)
    assert (*pairs.task_input, *pairs.task_output) == sides
    for found in (read_user_source(path).records[0], read_samples(path).samples[0]):
        assert (found.task_input, found.task_output) == sides
    assert (pairs.hypothesis, caplog.messages) == (["So so."], [])


@pytest.mark.parametrize("more", [{}, {"prediction": "So.", "changes": []}])
def test_a_lone_answer_is_the_hypothesis(saved, caplog, more):
    pairs = read_pairs(saved(question=ASK, answer=REPLY, **more))
    assert (pairs.samples(), pairs.hypothesis) == ([ASK], [REPLY])
    assert "'answer' is taken for it" in caplog.text


def test_an_answer_that_is_named_as_the_gold_is_not_also_the_sample(saved):
    path = saved(question=ASK, answer=REPLY)
    [row] = read_user_source(path, columns=Columns(explanation="answer")).records
    assert (row.task_input, row.task_output, row.explanation) == (ASK, "", REPLY)


@pytest.mark.parametrize("read", [read_pairs, read_user_source])
def test_a_missing_sample_is_said(saved, caplog, read):
    read(saved(claim="a", explanation="b"))
    assert "has no sample" in caplog.text


@pytest.mark.parametrize("cell", [["a, b", "c"], '["a, b", "c"]', "['a, b' 'c']"])
def test_a_list_of_references(cell):
    pairs = read_pairs(pd.DataFrame({"reference": [cell, "[1, 2]", None]}))
    assert pairs.references == [["a, b", "c"], ["[1, 2]"], [""]]
    assert pairs.explanation == ["a, b", "[1, 2]", ""]


def test_every_reader_takes_the_split_from_the_name(saved):
    path = saved("dev.csv", question="a", answer="b", explanation="c", text="d")
    texts = read_texts(Source(str(path)), columns=TextColumns())
    assert read_pairs(path).split == read_samples(path).split == texts.split == ["validation"]
    assert read_user_source(path).records[0].split == "validation"


def test_a_build_reads_folders_frames_and_dotted_names(saved, tmp_path):
    saved("train.jsonl", meta={"why": "a"})
    saved("test.jsonl", meta={"why": "b"})
    columns = Columns(explanation="meta.why")
    corpus = read_user_source(tmp_path, columns=columns)
    assert [(r.explanation, r.split) for r in corpus.records] == [("b", "test"), ("a", "train")]
    assert (corpus.name, list(corpus.fingerprints)) == (
        tmp_path.name,
        ["test.jsonl", "train.jsonl"],
    )
    frame = pd.DataFrame({"meta": [{"why": "c"}]})
    assert read_user_source(frame, columns=columns).records[0].explanation == "c"


def test_chunks_of_texts_have_one_spelling_of_a_number(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\na,1\nb,1.0\nc,1.50\n")
    chunks = read_chunks(tmp_path / "a.csv", rows=2)
    assert [read_texts(c, columns=TextColumns()).labels for c in chunks] == [["1", "1"], ["1.50"]]
