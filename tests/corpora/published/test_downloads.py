import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from corpora.errors import DataError
from corpora.published import eib_release, reading
from corpora.published.catalog import CORPORA
from corpora.published.downloads import Download, fetch

BODY = (reading.DEMO_DIR / "sen_making/dataset.jsonl").read_bytes()


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        body = b"<!DOCTYPE html><p>Quota exceeded" if self.path == "/page" else BODY
        self.send_response(404 if self.path == "/gone" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:100] if self.path == "/cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.requests, server.url = 0, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_corpus_is_downloaded_once_with_progress(server, tmp_path, monkeypatch, capsys):
    corpus = CORPORA["sen_making"]
    sha256 = hashlib.sha256(BODY).hexdigest()
    download = Download(url=f"{server.url}/data", name="dataset.jsonl", sha256=sha256)
    parts = (replace(corpus.parts[0], download=download),)
    monkeypatch.setitem(CORPORA, "sen_making", replace(corpus, parts=parts))
    monkeypatch.setattr(reading, "cache_folder", lambda: tmp_path)
    expected = reading.read_corpus("sen_making", reading.DEMO_DIR).records
    assert reading.read_corpus("sen_making").records == expected
    assert reading.read_corpus("sen_making").records == expected
    assert server.requests == 1
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("path", "sha256", "cause"),
    [
        ("/data", "0" * 64, "does not match"),
        ("/gone", None, "404"),
        ("/cut", None, "IncompleteRead"),
        ("/page", None, "web page"),
    ],
)
def test_a_bad_download_leaves_nothing(server, tmp_path, path, sha256, cause):
    with pytest.raises(DataError, match=cause):
        fetch(Download(url=server.url + path, name="file", sha256=sha256), tmp_path, progress=False)
    assert not list(tmp_path.iterdir())


def test_without_a_network_it_says_which_file_to_put_where(server, tmp_path):
    server.shutdown()
    server.server_close()
    with pytest.raises(DataError) as raised:
        fetch(Download(url=f"{server.url}/data", name="file.zip"), tmp_path, progress=False)
    assert f"{server.url}/data" in str(raised.value)
    assert f"save it as {tmp_path / 'file.zip'}" in str(raised.value)


def test_the_eib_authors_files_by_name(server, tmp_path, monkeypatch):
    monkeypatch.delenv("MIXEXPL_DATA_DIR", raising=False)
    monkeypatch.setattr("corpora.published.copies.cache_folder", lambda: tmp_path)
    monkeypatch.setattr(eib_release, "github", lambda *_: Download(url=server.url, name="dev.csv"))
    assert eib_release.locate("eib:mixexpl_dev") == tmp_path / "eib_release/mixexpl_dev.csv"
    assert (tmp_path / "eib_release/mixexpl_dev.csv").read_bytes() == BODY
    with pytest.raises(DataError, match="choose from eib:mixexpl_dev"):
        eib_release.locate("eib:nothing")
