import json
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from corpora.errors import DataError
from corpora.published import copies, downloads, ecqa
from corpora.published.acceptability import judgement_files, read_judgements, read_nll
from corpora.samples import read_samples
from corpora.tables import Source, write_table
from perturb.text.identity import match_key

SNLI = (
    "pairID,gold_label,Sentence1,Sentence2,Explanation_1\n"
    "{},neutral,A dog runs,It is glad.,Running isn't joy.\n"
)
JUDGED = (
    "Input.premise,Input.hypothesis,Input.gold_label,Input.explanation_1,Input.explanation_2,"
    "Input.nll_1,Input.nll_2,Answer.acceptable\n"
    + "".join(f"A dog runs.,It sits.,FALSE,One.,Two.,0.5,2,{v}\n" for v in ("1|2", "1", "", "1"))
)


@pytest.fixture
def publisher(tmp_path):
    """The publishers' files, with model-written rows, laid out as ECQA's repository is."""
    files = {"ecqa.jsonl": "", "cqa/train_rand_split.jsonl": "", "cqa/dev_rand_split.jsonl": ""}
    for stem, source in (("train", "train"), ("val", "train"), ("test", "dev")):
        choices = [{"label": "A", "text": "sand"}, {"label": "B", "text": "honey"}]
        asked = {"id": stem, "answerKey": "B", "question": {"stem": f"{stem}?", "choices": choices}}
        files[f"cqa/{source}_rand_split.jsonl"] += json.dumps(asked) + "\n"
        files["ecqa.jsonl"] += json.dumps({"id": stem, "positives": ["Bees.", "Hives."]}) + "\n"
        files[f"author_split/{stem}_ids.txt"] = f"{stem}\n"
    files |= {f"esnli_{stem}.csv": SNLI.format(stem) for stem in ("train_1", "train_2", "dev")}
    files |= {f"{task}_test.csv": JUDGED for task in ("commonsenseqa", "snli")}
    for name, text in files.items():
        (tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "site" / name).write_text(text)
    return tmp_path / "site"


@pytest.fixture(autouse=True)
def downloaded(publisher, tmp_path, monkeypatch):
    """Downloads come from a loopback server. Gives the addresses that they stand for."""
    addresses = []

    def fetch(download, folder):
        addresses.append(download.url)
        path = next(publisher.rglob(download.name)).relative_to(publisher)
        url = f"http://127.0.0.1:{server.server_port}/{path}"
        return downloads.fetch(replace(download, url=url, sha256=None), folder, progress=False)

    monkeypatch.setattr(copies, "fetch", fetch)
    monkeypatch.setattr(copies, "cache_folder", lambda: tmp_path / "cache")
    handler = partial(SimpleHTTPRequestHandler, directory=publisher)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield addresses
        server.shutdown()


@pytest.fixture
def no_copies(monkeypatch):
    monkeypatch.delenv("MIXEXPL_DATA_DIR", raising=False)


def test_ecqa_is_joined_from_downloads_or_from_a_clone(publisher, downloaded, no_copies):
    clone = read_samples(publisher / "ecqa.jsonl")
    assert not downloaded
    assert clone.split == ["train", "validation", "test"]
    assert clone.table.columns == read_samples("ecqa").table.columns
    rows = read_samples("ecqa:dev")
    assert (rows.samples[0].text, rows.explanation) == (
        "val? The answer is honey.",
        ["Bees.\nHives."],
    )
    assert "https://s3.amazonaws.com/commensenseqa/dev_rand_split.jsonl" in downloaded


def test_an_id_that_cannot_be_joined_is_named(publisher):
    (publisher / "author_split/test_ids.txt").write_text("test\nlost\n")
    with pytest.raises(DataError, match="id lost, which CommonsenseQA lacks"):
        read_samples(publisher / "ecqa.jsonl")


def test_esnli_by_name_or_from_its_file(publisher, no_copies):
    assert read_samples("esnli:train").table.text("id") == ["train_1", "train_2"]
    for rows in (read_samples("esnli:validation"), read_samples(publisher / "esnli_dev.csv")):
        assert (rows.explanation, rows.hypothesis) == (["Running isn't joy."], None)
        assert rows.samples[0].text == (
            "Premise is A dog runs. Hypothesis is It is glad. The label is neutral."
        )
    with pytest.raises(DataError, match="the splits are"):
        read_samples("esnli:tset")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("premise,hypothesis,label\na,b,0\n", "line 2: the label '0' is none of"),
        ("question,reply\na,b\n", "no column 'answer'"),
        ("text,answer\na,b\n", "no column 'question' or 'task_input' or 'premise'"),
    ],
)
def test_an_unclear_sample_is_refused(tmp_path, text, message):
    (tmp_path / "in.csv").write_text(text)
    with pytest.raises(DataError, match=message):
        read_samples(tmp_path / "in.csv")


@pytest.mark.parametrize("cell", ['["a, b", "it\'s"]', "['a, b', \"it's\"]", "['a, b'\n \"it's\"]"])
def test_candidates_however_a_list_was_printed(tmp_path, cell):
    write_table({"question": ["Why?"], "answer": ["so"], "candidates": [cell]}, tmp_path / "in.csv")
    assert read_samples(tmp_path / "in.csv").candidates == [["a, b", "it's"]]


def test_judgements_are_shares_of_people(no_copies):
    path = judgement_files([Source("acceptability")], "test")[1].path
    [item] = read_judgements(path)
    assert (item.candidates, item.accepted) == (("One.", "Two."), (0.75, 0.25))
    assert item.sample.task_output == "The label is contradiction."
    assert read_nll(path) == [[0.5, 2]]
    for verdict, message in (("1|3", "outside 1 to 2"), ("yes", "as 1|3|5")):
        path.write_text(JUDGED.replace("1|2", verdict))
        with pytest.raises(DataError, match=f"line 2: .*{message}"):
            read_judgements(path)


def test_the_real_files_agree(data_dir):
    ours, theirs = read_samples("ecqa:validation"), read_samples("eib:candidates_ecqa_dev")
    assert (ours.samples, ours.explanation) == (theirs.samples, theirs.explanation)
    assert {len(texts) for texts in theirs.candidates} == {5}
    ours, theirs = read_samples("ecqa:test"), read_samples("eib:prompt_ecqa_test")
    assert ours.explanation == theirs.explanation
    texts = [[s.text.lower().rstrip(".") for s in rows.samples] for rows in (ours, theirs)]
    assert texts[0] == texts[1]
    held_out = {
        ecqa.fingerprint(match_key(r["question"])) for r in ecqa.read_ecqa(["validation", "test"])
    }
    assert set(ecqa.HELD_OUT.read_text().split()) == held_out
