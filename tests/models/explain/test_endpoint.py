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


def test_thoughts_are_not_the_explanation(explain, server):
    server.reply = "<think>\nHm.\n\nLet me see.\n</think>\n\nIt is useful."
    row = explain(*server.options).rows[0]
    assert (row["candidates"], row["cut_off"]) == (["It is useful."], [False])


def test_a_reply_cut_at_the_limit_is_noticed_even_after_resuming(explain, server):
    server.finish, server.status = "length", lambda number: 200 if number < 3 else 401
    assert explain(*server.options, "--concurrency", 1).exit_code == 1
    server.finish, server.status = "stop", lambda _: 200
    done = explain(*server.options)
    assert [row["cut_off"] for row in done.rows] == [[True]] * 2 + [[False]] * 4
    assert "2 row(s), from questions.csv, line 2: a reply was cut off at --max" in done.stderr


def test_a_limit_spent_on_thinking_says_to_raise_it(explain, server):
    server.finish, server.reply = "length", "<think>Hm, the user"
    done = explain(*server.options)
    assert {row["hypothesis"] for row in done.rows} == {""}
    assert "no explanation within --max-tokens 64. Raise it" in done.stderr


@pytest.mark.parametrize("names_it", [True, False])
def test_a_model_that_refuses_options_is_asked_without_them(explain, server, names_it):
    messages = {
        "max_tokens": "Unsupported parameter: 'max_tokens' is not supported with this model. "
        "Use 'max_completion_tokens' instead.",
        "temperature": "Unsupported value: 'temperature' does not support 0 with this model.",
        "top_p": "Unsupported parameter: 'top_p' is not supported with this model.",
    }

    def refusal(body):
        name = next(filter(body.__contains__, messages), None)
        return name and {"message": messages[name], "param": name if names_it else None}

    server.refusal = refusal
    done = explain(*server.options, "--candidates", 3)
    assert all(len(row["candidates"]) == 3 and all(row["candidates"]) for row in done.rows)
    assert [done.stderr.count(f"mock refuses {name}") for name in messages] == [1, 1, 1]
    assert [r["max_completion_tokens"] for r in server.requests if not refusal(r)] == [64] * 18
    assert len(server.requests) <= 18 + 3 * 4


@pytest.mark.parametrize(
    ("message", "style", "tries"),
    [
        ("max_tokens is too large", "--chat", 1),
        ("max_tokens is not supported", "--chat", 2),
        ("max_tokens is not supported", "--no-chat", 1),
    ],
)
def test_no_request_goes_without_a_limit(explain, server, message, style, tries):
    server.refusal = lambda _: {"message": message, "param": "max_tokens"}
    failed = explain(*server.options, "--concurrency", 1, style)
    assert (failed.exit_code, message in failed.stderr, len(server.requests)) == (1, True, tries)
    assert all({"max_tokens", "max_completion_tokens"} & {*body} for body in server.requests)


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
