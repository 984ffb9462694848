import json
import socket
import sys
import threading
import time
from pathlib import Path

import pytest

KEY = "sk-not-a-real-key"
CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_requests_are_the_papers_and_bounded(explain, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.delay = 0.02
    rows = explain(*server.options, "--candidates", 4, "--concurrency", 3).rows
    assert [len(set(row["candidates"])) for row in rows] == [4] * 6
    decodings = [(r["temperature"], r.get("top_p")) for r in server.requests]
    assert sorted(decodings, key=str) == [(0, None)] * 12 + [(1, 0.9)] * 12
    assert 1 < server.most_busy <= 3
    assert server.keys == {f"Bearer {KEY}"}


def test_only_the_named_variable_is_sent(explain, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_ADMIN_KEY", KEY)
    assert explain(*server.options, "--key-variable", "UNSET_KEY").exit_code == 0
    assert server.keys == {"Bearer none"}


def test_passing_faults_are_retried(explain, server):
    expected = explain(*server.options, out="calm.jsonl").rows
    server.status = lambda number: {8: 429, 9: 500, 10: 503}.get(number, 200)
    assert explain(*server.options).rows == expected
    assert len(server.requests) == 6 + 6 + 3


@pytest.mark.parametrize(
    ("status", "tries", "advice"),
    [
        (401, 1, "OPENAI_API_KEY holds a key"),
        (400, 1, "questions.csv, line 4"),
        (429, 3, "after 2 retries"),
        (500, 3, "after 2 retries"),
        (307, 1, "Check --prompter"),
    ],
)
def test_a_lasting_fault_loses_nothing_and_shows_no_key(
    explain, server, monkeypatch, status, tries, advice
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.status = lambda number: 200 if number < 3 else status
    failed = explain(*server.options, "--concurrency", 1, "--retries", 2)
    assert (failed.exit_code, len(server.requests)) == (1, 2 + tries)
    assert f"answered {status}" in failed.stderr
    assert advice in failed.stderr
    assert KEY not in failed.output
    assert {path.name for path in Path().iterdir()} == {"questions.csv", "out.jsonl.work"}
    assert KEY.encode() not in Path("out.jsonl.work").read_bytes()

    server.status = lambda _: 200
    refused = explain(*server.options, "--seed", 1, "--max-tokens", 9)
    assert (refused.exit_code, "differs in: max_tokens, seed" in refused.stderr) == (2, True)
    assert len(explain(*server.options).rows) == 6
    assert len(server.requests) == 2 + tries + 4
    assert not Path("out.jsonl.work").exists()


def test_a_refused_connection_leaves_nothing(explain):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        failed = explain("--prompter", "mock", "--endpoint", url, "--retries", 0)
    assert (failed.exit_code, "that the server runs" in failed.stderr) == (1, True)
    assert [path.name for path in Path().iterdir()] == ["questions.csv"]


def test_without_the_client_it_names_the_extra(explain, server, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    monkeypatch.delitem(sys.modules, "models.explain.endpoint", raising=False)
    assert "[endpoint]" in explain(*server.options).stderr


def test_after_a_kill_no_finished_request_is_redone(explain, server, start):
    options = *server.options, "--candidates", 3, "--concurrency", 1
    hung, released = threading.Event(), threading.Event()

    def status(number):
        if number == 8:
            hung.set()
            released.wait(60)
        return 200

    server.status = status
    with start("models", "explain", "questions.csv", "--out", "out.jsonl", *options) as process:
        try:
            assert hung.wait(60)
            assert "Another run" in explain(*options).stderr
        finally:
            process.kill()
            process.wait()
            released.set()
    resumed = explain(*options).rows
    assert len(server.requests) == 18 + 1
    assert resumed == explain(*options, out="whole.jsonl").rows
    assert len(list(Path().iterdir())) == 3


def test_a_real_server_gives_what_the_model_gives_here(explain, start, monkeypatch):
    monkeypatch.setenv("MIXEXPL_PRECISION", "float32")
    Path("one.jsonl").write_text(json.dumps({"question": "What do bees make?", "answer": "honey"}))
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    address = "--host", "127.0.0.1", "--port", port
    with start("transformers", "serve", CHAT_MODEL, *address, "--dtype", "float32") as process:
        try:
            while True:
                assert process.poll() is None, process.stderr.read()
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.2)
            for style in ("--chat", "--no-chat"):
                options = "--prompter", CHAT_MODEL, "--max-tokens", 8, style, "--overwrite"
                served = "--endpoint", f"http://127.0.0.1:{port}/v1", "--candidates", 3
                [remote] = explain(*options, *served, file="one.jsonl").rows
                [local] = explain(*options, "--candidates", 2, file="one.jsonl").rows
                assert all(remote["candidates"])
                assert remote["candidates"][:2] == local["candidates"]
        finally:
            process.terminate()
