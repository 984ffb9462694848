import json
from dataclasses import replace

import datasets
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import models
from corpora.eraser import read_eraser
from corpora.eraser.rows import Document
from corpora.errors import DataError
from mixexpl.errors import SettingsError
from models.commands import app
from models.sparse_ib.rows import text_row

TEXT = "We sat near the door.  Great great good!\nIt went over the road. The town sat. A day went."
KINDS = {
    "default": {},
    "word": {"max_steps": 4, "granularity": "word"},
    "paper": {"max_steps": 4, "preset": "paper"},
}


@pytest.fixture(scope="module")
def extractor(mood_model):
    return models.Extractor(mood_model)


def command(*arguments):
    return CliRunner().invoke(app, ["extract", *map(str, arguments)])


@pytest.mark.parametrize("kind", KINDS)
def test_with_the_selection_fixed_other_text_changes_no_logit(train, things, kind):
    extractor = models.Extractor(train(things, **KINDS[kind]))
    model = extractor._model

    @torch.no_grad()
    def logits(*sentences):
        row = text_row("row", "\n".join(sentences), "is there apple ?")
        examples = extractor._encoder.examples([row])
        scored = model.score(examples, model.read(examples))
        first, last = row.documents[0].sentence_spans[1]
        is_kept = [first <= start < last for start, _ in examples[0].documents[0].spans]
        return model.predict(scored, torch.tensor([is_kept]).float())

    kept = "A apple sat ."
    original = logits("The door went .", kept, "It sat .")
    rewritten = logits("Apple " * 70 + ".", kept, "Bad tiger .", "Great stone river .")
    torch.testing.assert_close(original, rewritten, rtol=0, atol=1e-6)
    assert not torch.equal(original, logits("The door went .", "A stone sat .", "It sat ."))


def test_a_raw_text_gives_a_label_and_character_offsets(extractor):
    result = extractor(TEXT)
    (part,) = result.rationale
    assert (result.label, part.text, TEXT[part.start : part.end]) == (
        "POS",
        *["Great great good!"] * 2,
    )
    assert sum(result.probabilities.values()) == pytest.approx(1)
    assert len(extractor(TEXT, pi=0.5).rationale) == 3
    assert len(extractor(TEXT, pi=1).rationale) == 5


@settings(max_examples=30)
@given(st.lists(st.sampled_from([*"a.?\n é😀\u200b\ud800\0", "[SEP]", "Good. "])).map("".join))
def test_all_of_any_text_can_be_kept(extractor, text):
    parts = extractor(text, pi=1).rationale
    assert all(text[part.start : part.end] == part.text for part in parts)
    assert [word for part in parts for word in part.text.split()] == text.split()


@pytest.mark.parametrize("kind", KINDS)
def test_a_text_of_many_windows_is_read_to_its_end(train, things, kind):
    extractor = models.Extractor(train(things, **KINDS[kind]), pi=1)
    start = "We sat near the door. " * 30 + "The road went " * 30
    one, other = (extractor(start + end, "is there apple ?") for end in ("apple.", "tiger."))
    assert one.rationale[-1].end == len(start) + 6
    assert one.rationale[-1].score != other.rationale[-1].score or kind == "paper"
    assert one.probabilities != other.probabilities


def test_the_longest_real_document_is_read_whole(train, things, data_dir):
    row = max(read_eraser("boolq", "test"), key=lambda row: row.documents[0].token_count)
    (record,) = models.Extractor(train(things)).eraser([replace(row, label="yes", query="door ?")])
    assert len(record["rationales"][0]["soft_rationale_predictions"]) == 99_556


@pytest.mark.parametrize("kind", KINDS)
def test_each_of_two_documents_keeps_its_share(train, things, kind):
    row = read_eraser(things, "test")[0]
    second = Document(id="second", sentences=(("a", "tiger"), ("",), ("we", "", "sat")))
    row = replace(row, documents=(*row.documents, second), gold={**row.gold, "second": ()})
    records = models.Extractor(train(things, **KINDS[kind])).eraser([row])
    kept = [len(each["hard_rationale_predictions"]) for each in records[0]["rationales"]]
    assert kept == ([4, 2] if kind == "word" else [1, 1])
    assert models.score_rationales([row], records)["classification_scores"]["sufficiency"] == 0


def test_a_query_is_never_ignored_or_cut(extractor, train, things):
    with pytest.raises(DataError, match="would ignore 'why'"):
        extractor(TEXT, "why")
    asking = models.Extractor(train(things))
    with pytest.raises(DataError, match="trained with a query"):
        asking(TEXT)
    with pytest.raises(DataError, match="the query has 50 tokens"):
        asking(TEXT, "apple " * 50)


def test_an_enormous_text_is_refused(extractor):
    with pytest.raises(DataError, match="over the limit of 2,000,000"):
        extractor("a " * 1_000_001)


def test_a_gold_model_needs_gold(train, moods):
    with pytest.raises(SettingsError, match="raw text has none"):
        models.Extractor(train(moods, variant="gold"))(TEXT)


def test_a_split_gives_predictions_that_evaluate_reads(mood_model, moods, tmp_path):
    out, page = tmp_path / "test.jsonl", tmp_path / "test.html"
    done = command(mood_model, moods, "--split", "test", "--out", out, "--html", page)
    assert done.stdout.startswith("Wrote 40 rows")
    report = models.score_rationales(read_eraser(moods, "test"), out)
    assert report["classification_scores"]["comprehensiveness"] > 0.2
    assert report["classification_scores"]["aopc_thresholds"] == [0.01, 0.05, 0.1, 0.2, 0.5]
    assert report["token_soft_metrics"]["auprc"] > 0.9
    assert page.read_text().count("<mark>") == 80


def test_a_table_keeps_its_rows_and_its_text_stays_text(mood_model, tmp_path):
    rows = [{"Review": "<script>x</script> \x1b{{ 7 * 7 }}", "n": 1}, {"Review": " ", "n": 2}]
    (tmp_path / "in.json").write_text(json.dumps(rows))
    out, page = tmp_path / "out.json", tmp_path / "out.html"
    arguments = [mood_model, tmp_path / "in.json", "--out", out, "--text-column", "review"]
    assert "1 blank" in command(*arguments, "--html", page).stdout
    written = json.loads(out.read_text())
    assert [{"Review": row["Review"], "n": row["n"]} for row in written] == rows
    assert [len(row["rationale"]) for row in written] == [1, 0]
    assert "<mark>&lt;script&gt;x&lt;/script&gt; \\x1b{{ 7 * 7 }}</mark>" in page.read_text()
    again = command(*arguments)
    assert (again.exit_code, json.loads(out.read_text())) == (2, written)


def test_an_interrupted_split_resumes_to_the_same_files(mood_model, moods, tmp_path, monkeypatch):
    turns, of_split = [], models.Extractor.of_split

    def interrupted(self, rows):
        turns.append(len(rows))
        if len(turns) == 2:
            raise KeyboardInterrupt
        return of_split(self, rows)

    def extract(name):
        outputs = "--out", tmp_path / f"{name}.jsonl", "--html", tmp_path / f"{name}.html"
        return command(mood_model, moods, "--split", "train", *outputs)

    monkeypatch.setattr(models.Extractor, "of_split", interrupted)
    assert "The same command resumes" in extract("a").stderr
    assert (extract("a").exit_code, turns) == (0, [64, 64, 64, 32])
    extract("b")
    a_page, a_rows, b_page, b_rows = (file.read_text() for file in sorted(tmp_path.iterdir()))
    assert (a_page, a_rows) == (b_page, b_rows)
    frame = models.extract_file(mood_model, moods, split="train")
    assert frame.to_dict("records") == list(map(json.loads, a_rows.splitlines()))
    assert list(frame.annotation_id) == [f"train{number}" for number in range(160)]


def test_frames_and_missing_values(extractor, mood_model, tmp_path):
    frame = pd.DataFrame({"text": [TEXT, None]}, index=["a", "b"])
    expected, dataset = extractor.many([TEXT, ""]), datasets.Dataset.from_pandas(frame)
    for texts in (frame, frame.text, frame.text.astype("string"), dataset, dataset["text"]):
        assert extractor.many(texts) == expected
    out = models.extract_file(mood_model, frame, html=tmp_path / "page.html")
    assert out.prediction.fillna("").to_dict() == {"a": "POS", "b": ""}
    assert "<mark>Great great good!</mark>" in (tmp_path / "page.html").read_text()
    assert models.extract_file(mood_model, dataset, tmp_path / "o.csv") == {"POS": 1, None: 1}
    with pytest.raises(DataError, match="`texts` takes a list of texts, not a str"):
        extractor.many(TEXT)


def test_chunks_change_no_verdict_on_a_tables_queries(train, things, tmp_path, monkeypatch):
    monkeypatch.setattr("models.sparse_ib.files._TABLE_ROWS", 1)
    file, out = tmp_path / "in.csv", tmp_path / "out.csv"
    file.write_text("text,query\na apple,\na stone,\n")
    with pytest.raises(DataError, match="trained with a query"):
        models.extract_file(train(things), file, out)
    file.write_text("text,query\na apple,\na stone,is there apple ?\na tiger,\n")
    assert models.extract_file(train(things), file, out).total() == 3
    file.write_text(f"text,query\na apple,stone\na stone,{'apple ' * 50}\n")
    with pytest.raises(DataError, match=r"in\.csv, line 3: the query has 50 tokens"):
        models.extract_file(train(things), file, out, overwrite=True)


def test_the_page_counts_the_rows_of_every_chunk(mood_model, tmp_path, monkeypatch):
    monkeypatch.setattr("models.sparse_ib.files._TABLE_ROWS", 2)
    monkeypatch.setattr("models.sparse_ib.page.MAX_ROWS", 3)
    frame, page = pd.DataFrame({"text": [TEXT] * 7}), tmp_path / "page.html"
    assert models.extract_file(mood_model, frame, tmp_path / "o.csv", html=page) == {"POS": 7}
    assert "The first 3 of 7 rows" in " ".join(page.read_text().split())
    assert "<h2>Row 3</h2>" in page.read_text()


def test_one_text_prints_its_rationale(mood_model):
    assert command(mood_model, "--text", TEXT).stdout.endswith("23-40  Great great good!\n")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["movies", "--out", "o.jsonl"], 2, "--split train, val or test"),
        (["demo", "--out", "o.jsonl", "--split", "test"], 2, "is for ERASER sets"),
        (["demo", "--out", "o.jsonl", "--html", "o.jsonl"], 2, "different files"),
        (["demo", "--out", "o.jsonl", "--pi", "20"], 2, "--pi is a share"),
        (["moveis", "--out", "o.jsonl"], 1, "one of movies, fever"),
        (["demo"], 2, "Give DATA and --out"),
    ],
)
def test_wrong_calls_are_named(mood_model, tmp_path, monkeypatch, arguments, status, message):
    monkeypatch.chdir(tmp_path)
    done = command(mood_model, *arguments)
    assert (done.exit_code, message in done.stderr, list(tmp_path.iterdir())) == (status, True, [])
