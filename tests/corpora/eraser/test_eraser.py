"""The samples here are model-written."""

import io
import json
import pickle
import tarfile
import unicodedata

import pytest

from corpora.eraser import files as eraser_files
from corpora.eraser import read_eraser
from corpora.eraser import reader as eraser
from corpora.errors import DataError

TEXT = "Ice is light .\nIt floats .\n"


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def evidence(start, end, docid="ice"):
    span = {"docid": docid, "start_token": start, "end_token": end}
    return span | {"start_sentence": -1, "end_sentence": -1, "text": "not to be trusted"}


def row(**changes):
    return {
        "annotation_id": "one",
        "query": "Does ice float ?",
        "classification": "yes",
        "docids": ["ice"],
        "evidences": [[evidence(4, 7)]],
    } | changes


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def write_folder(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(as_bytes(content))
    return path


def write_archive(path, files, *, root="set/", extra=(), mode="w:gz"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, mode) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(root + name)
            member.size = len(as_bytes(content))
            archive.addfile(member, io.BytesIO(as_bytes(content)))
        for member in extra:
            archive.addfile(member)
    return path


FILES = {"test.jsonl": lines(row()), "docs/ice": TEXT}


@pytest.fixture(params=[write_folder, write_archive])
def stored(request, tmp_path):
    return lambda files: request.param(tmp_path / "set", files)


def test_a_row_has_its_whole_document_and_gold(stored):
    [read] = read_eraser(stored(FILES), "test")
    [document] = read.documents
    assert (read.id, read.query, read.label) == ("one", "Does ice float ?", "yes")
    assert document.sentences == (("Ice", "is", "light", "."), ("It", "floats", "."))
    assert (document.sentence_spans, document.token_count) == (((0, 4), (4, 7)), 7)
    assert read.gold == {"ice": ((4, 7),)}
    assert pickle.loads(pickle.dumps(read)) == read


def test_without_docids_the_document_is_the_evidences_or_the_rows_id(stored):
    absent = row(annotation_id=7)
    del absent["docids"]
    rows = lines(absent, row(docids=None), row(annotation_id="ice", docids=None, evidences=[]))
    read = read_eraser(stored(FILES | {"test.jsonl": rows}), "test")
    assert [each.id for each in read] == ["7", "one", "ice"]
    assert read[0].documents[0] is read[1].documents[0] is read[2].documents[0]
    assert read[2].gold == {"ice": ()}


def test_an_inference_keeps_its_premise_whatever_its_evidence(stored):
    documents = [{"docid": f"one_{part}", "document": TEXT} for part in ("hypothesis", "premise")]
    neutral = row(docids=None, evidences=[[evidence(0, 2, "one_hypothesis")]])
    files = {"docs.jsonl": lines(*documents), "test.jsonl": lines(neutral)}
    [read] = read_eraser(stored(files), "test")
    assert [document.id for document in read.documents] == ["one_premise", "one_hypothesis"]
    assert read.gold == {"one_premise": (), "one_hypothesis": ((0, 2),)}


@pytest.mark.parametrize("other", ["set_simplified", "set_flat"])
def test_an_archives_second_form_of_its_set_is_passed_over(tmp_path, other):
    extra = [tarfile.TarInfo(f"{other}/{name}") for name in ("docs.jsonl", "test.jsonl")]
    path = write_archive(tmp_path / "set.tar.gz", FILES, extra=extra)
    assert [read.id for read in read_eraser(path, "test")] == ["one"]


def test_groups_are_pooled_and_spans_are_never_merged(stored):
    groups = [[evidence(4, 7), evidence(2, 2)], [evidence(4, 7), evidence(0, 5)]]
    [read] = read_eraser(stored(FILES | {"test.jsonl": lines(row(evidences=groups))}), "test")
    assert read.gold["ice"] == ((0, 5), (2, 2), (4, 7))


def test_docs_jsonl_with_two_documents_a_row(stored):
    docs = lines({"docid": "sea", "document": "Salt  water"}, {"docid": "ice", "document": TEXT})
    files = {"docs.jsonl": docs, "test.jsonl": lines(row(docids=["sea", "ice"]))}
    [read] = read_eraser(stored(files), "test")
    assert read.documents[0].sentences == (("Salt", "", "water"),)  # As ERASER counts them.
    assert read.gold == {"sea": (), "ice": ((4, 7),)}


def test_only_plain_spaces_and_line_ends_split_a_file(stored):
    files = {
        "docs/ice": "\ufeffa\xa0b  c\u2028d\r\n\r\ne\r\n",
        "test.jsonl": "\ufeff" + lines(row(evidences=[], query="a\u2028b")) + "\r\n",
    }
    [read] = read_eraser(stored(files), "test")
    assert read.documents[0].sentences == (("a\xa0b", "c\u2028d"), ("e",))


@pytest.mark.parametrize("docid", ["Café", "Acme_Inc.", "And_so...", "AC/DC", "docs.jsonl"])
def test_odd_document_ids(stored, docid):
    name = unicodedata.normalize("NFD", docid)
    files = {f"docs/{name}": TEXT, "test.jsonl": lines(row(docids=[docid], evidences=[]))}
    assert read_eraser(stored(files), "test")[0].documents[0].id == docid


@pytest.mark.parametrize("split", ["val", "validation", "dev"])
def test_spellings_of_val(stored, split):
    assert read_eraser(stored({"val.jsonl": lines(row()), "docs/ice": TEXT}), split)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"test.jsonl": "\n"}, "test.jsonl is empty"),
        ({"test.jsonl": lines(row()) + "{"}, "line 2: Invalid JSON"),
        ({"test.jsonl": "[]"}, "line 1: Input should be an object"),
        ({"test.jsonl": lines(row(query=None))}, "line 1, query: Input should be"),
        ({"test.jsonl": lines(row(evidences=[[{}]]))}, r"evidences\[0\]\[0\].docid"),
        ({"test.jsonl": lines(row(), row())}, "line 2: an earlier row"),
        ({"test.jsonl": lines(row(docids=["oil"]))}, "line 1: .* no document 'oil'"),
        ({"test.jsonl": lines(row(docids=["a\0b"]))}, "no document"),
        ({"test.jsonl": lines(row(docids=["../test.jsonl"]))}, "outside docs/"),
        ({"test.jsonl": lines(row(docids=["/ice"]))}, "outside docs/"),
        ({"test.jsonl": lines(row(evidences=[[evidence(4, 8)]]))}, "which has 7 tokens"),
        ({"test.jsonl": lines(row(evidences=[[evidence(4, 2)]]))}, "isn't a span"),
        ({"docs/ice": b"caf\xe9"}, "ice isn't UTF-8"),
        ({"docs.jsonl": ""}, "Keep one of the two"),
    ],
)
def test_bad_data_is_refused_with_its_cause(stored, changes, message):
    with pytest.raises(DataError, match=message):
        read_eraser(stored(FILES | changes), "test")


def test_what_is_missing_is_named(stored, tmp_path):
    with pytest.raises(DataError, match="one of movies, fever"):
        read_eraser("moveis", "test")
    with pytest.raises(DataError, match="holds no ERASER data set"):
        read_eraser(stored({"test.jsonl": lines(row())}), "test")
    with pytest.raises(DataError, match=r"train\.jsonl doesn't exist"):
        read_eraser(stored(FILES), "train")
    with pytest.raises(DataError, match="choose train, val or test"):
        read_eraser(stored(FILES), "movies_union_human_perf")


def test_two_texts_under_one_docid_are_refused(stored):
    docs = lines({"docid": "ice", "document": TEXT}, {"docid": "ice", "document": "Other"})
    with pytest.raises(DataError, match="line 2: another document"):
        read_eraser(stored({"docs.jsonl": docs, "test.jsonl": lines(row())}), "test")


@pytest.mark.parametrize(("root", "mode"), [("", "w"), ("./", "w:gz"), ("data/set/", "w:gz")])
def test_an_archive_is_read_at_any_depth_and_never_unpacked(tmp_path, root, mode):
    path = write_archive(tmp_path / "set.tar", FILES, root=root, mode=mode)
    assert read_eraser(path, "test")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [
        ("set/../../escaped", tarfile.REGTYPE, "outside its folder"),
        ("/escaped", tarfile.REGTYPE, "outside its folder"),
        ("set/docs/ice", tarfile.SYMTYPE, "is a link"),
        ("set/docs/ice", tarfile.LNKTYPE, "is a link"),
        ("set/test.jsonl", tarfile.REGTYPE, "2 times"),
        ("other/docs.jsonl", tarfile.REGTYPE, "several data sets: other, set"),
    ],
)
def test_unsafe_or_ambiguous_members_are_refused(tmp_path, name, kind, message):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = kind, "../test.jsonl"
    files = {"test.jsonl": lines(row()), "docs/oil": TEXT}
    with pytest.raises(DataError, match=message):
        read_eraser(write_archive(tmp_path / "set.tar.gz", files, extra=[member]), "test")


def test_a_link_cannot_lead_out_of_docs(tmp_path):
    write_folder(tmp_path, {"set/test.jsonl": lines(row()), "set/docs/oil": "", "private": TEXT})
    (tmp_path / "set/docs/ice").symlink_to(tmp_path / "private")
    with pytest.raises(DataError, match="leads outside"):
        read_eraser(tmp_path / "set", "test")


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-20], lambda b: b[:-8] + bytes(8), lambda b: b"text", lambda b: b""]
)
def test_a_damaged_archive(tmp_path, damage):
    path = write_archive(tmp_path / "set.tar.gz", FILES)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(DataError, match="is damaged"):
        read_eraser(path, "test")


def test_the_size_limit_counts_unpacked_bytes(stored, monkeypatch):
    monkeypatch.setattr(eraser_files, "MAX_BYTES", 50_000)
    with pytest.raises(DataError, match="limit of 50,000 bytes"):
        read_eraser(stored(FILES | {"docs/ice": "a " * 50_000}), "test")


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    asked = []

    def fetch(download, folder):
        asked.append(download)
        return write_archive(folder / download.name, FILES)

    monkeypatch.setattr(eraser, "fetch", fetch)
    monkeypatch.setattr(eraser, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setenv("MIXEXPL_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    return asked


@pytest.mark.parametrize("name", eraser.NAMES)
def test_a_name_is_downloaded(downloads, tmp_path, name):
    (tmp_path / name).mkdir()  # Such as a model's folder.
    assert read_eraser(name, "test")
    [download] = downloads
    assert download.url == f"https://www.eraserbenchmark.com/zipped/{name}.tar.gz"
    assert bool(download.sha256) == (name in ("movies", "multirc"))


@pytest.mark.parametrize(
    ("write", "place"),
    [
        (write_archive, "data/eraser/cose.tar.gz"),
        (write_folder, "data/eraser/cose"),
        (write_folder, "cose"),
    ],
)
def test_a_local_copy_spares_the_download(downloads, tmp_path, write, place):
    write(tmp_path / place, FILES)
    assert read_eraser("cose", "test")
    assert not downloads


def test_real_movies(data_dir):
    path = data_dir / "eraser/movies.tar.gz"
    train, test = read_eraser(path, "train"), read_eraser(path, "test")
    assert (len(train), len(test)) == (1600, 199)
    assert sum(not each.gold[each.id] for each in train) == 1
    assert any(start == end for each in test for start, end in each.gold[each.id])


def test_real_boolq_is_never_truncated(data_dir):
    rows = read_eraser(data_dir / "eraser/boolq.tar.gz", "test")
    assert max(each.documents[0].token_count for each in rows) >= 99_556
    assert all(isinstance(each.id, str) for each in rows)
