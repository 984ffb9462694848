import shutil

import pytest

from corpora.errors import DataError
from corpora.labelled import TextColumns
from corpora.tables.source import as_source
from models.sparse_ib.rows import read_labelled, text_row


def read(tmp_path, table, **columns):
    (tmp_path / "rows.csv").write_text(table)
    return read_labelled(as_source(tmp_path / "rows.csv"), columns=TextColumns(**columns))


def words(rows):
    return {row.documents[0].sentences for row in rows}


def test_sentences_end_between_words():
    row = text_row("row", "Dr. Ode paid 3.5 in the U.S. today. It rained.\n\nthe end")
    assert list(map(len, row.documents[0].sentences)) == [8, 2, 2]


def test_a_tenth_is_held_out_and_no_text_is_on_both_sides(tmp_path):
    rows = [f"text {n % 50},{n % 2},query {n}" for n in range(100)]
    data = read(tmp_path, "\n".join(["text,label,query", *rows, "alone,rare,query"]))
    assert (len(data.train), len(data.validation)) == (91, 10)
    assert not words(data.train) & words(data.validation)
    assert {row.label for row in data.train} == {"0", "1", "rare"}


def test_splits_are_kept_and_every_other_row_is_counted(tmp_path):
    table = "Title\n\nReview;Label;SPLIT\na;Yes;\nb;yes ;train\nc;Yes;dev\nd;no;test\n;no;\ne;;\n"
    data = read(tmp_path, table, text="review")
    assert [[row.label for row in rows] for rows in (data.train, data.validation)] == [
        ["Yes", "Yes"],
        ["Yes"],
    ]
    assert data.left_out == {"in the test split": 1, "blank text": 1, "blank label": 1}


def test_a_text_that_is_held_out_with_the_same_query_is_not_trained_on(tmp_path):
    rows = [
        "Good film!,q,a,test",
        "Bad film.,q,b,val",
        "good  film,Q,a,train",
        "bad film,q,b,train",
    ]
    rows += ["Good film!,other,a,train", "😀,q,a,train", "😞,q,b,val"]
    data = read(tmp_path, "\n".join(["text,query,label,split", *rows]))
    assert [(row.query, row.documents[0].sentences) for row in data.train] == [
        ("other", (("Good", "film!"),)),
        ("q", (("😀",),)),
    ]
    leaks = {"text also in test": 1, "text also in validation": 1}
    assert data.left_out == {"in the test split": 1, **leaks}


def test_an_eraser_set_leaks_nothing_either(moods, tmp_path):
    folder = shutil.copytree(moods, tmp_path / "set")
    with (folder / "train.jsonl").open("a") as file:
        file.write("\n" + (folder / "test.jsonl").read_text().splitlines()[0])
    data = read_labelled(as_source(folder), columns=TextColumns())
    assert (len(data.train), data.left_out) == (160, {"text also in test": 1})
    (folder / "test.jsonl").unlink()
    assert len(read_labelled(as_source(folder), columns=TextColumns()).train) == 161


def test_a_folder_of_tables_has_the_splits_of_its_files_names(tmp_path):
    for name, rows in (("train", "a,x\nb,y\nc,x"), ("dev", "d,x"), ("test", "c,x")):
        (tmp_path / f"{name}.csv").write_text(f"text,label\n{rows}")
    data = read_labelled(as_source(tmp_path), columns=TextColumns())
    assert (words(data.train), words(data.validation)) == ({(("a",),), (("b",),)}, {(("d",),)})
    alone = (tmp_path / "train.csv").replace(tmp_path / "dev.csv")
    data = read_labelled(as_source(alone), columns=TextColumns())
    assert (len(data.train), len(data.validation)) == (2, 1)


def test_a_file_that_is_given_for_validation_serves_whatever_its_name(tmp_path):
    (tmp_path / "train.csv").write_text("text,label\na,x\nb,y")
    (tmp_path / "test.csv").write_text("text,label\nc,x")
    files = (as_source(tmp_path / name) for name in ("train.csv", "test.csv"))
    data = read_labelled(*files, columns=TextColumns())
    assert (len(data.train), words(data.validation), data.left_out) == (2, {(("c",),)}, {})


def test_a_whole_number_is_one_label_however_it_is_written(tmp_path):
    labels = ["1", "1.0", "1", "10", "0.00", "0.00", "0", "1.5"]
    rows = [f"text {n},{label},train" for n, label in enumerate(labels)]
    data = read(tmp_path, "\n".join(["text,label,split", *rows, "held,1.0,val"]))
    assert {row.label for row in data.train + data.validation} == {"1", "10", "0", "1.5"}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("review,label\na,x\n", "no column 'text'.*--text-column"),
        ("text,class\na,x\n", "no column 'label'.*--label-column"),
        ("text,label\n", "has no rows"),
        ("text,label\na,x\nb,y\n", "no validation rows"),
        ("text,label,split\na,x,later\n", "line 2: 'later' isn't a split"),
        ("text,label\n" + "".join(f"a,{n}\n" for n in range(101)), "101 different labels"),
    ],
)
def test_a_bad_table_is_named(tmp_path, table, message):
    with pytest.raises(DataError, match=message):
        read(tmp_path, table)


def test_an_eraser_set_is_known_by_its_file(data_dir):
    data = read_labelled(as_source(data_dir / "eraser/movies.tar.gz"), columns=TextColumns())
    assert (data.name, len(data.train), len(data.validation)) == ("movies", 1600, 200)
