import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from typer.testing import CliRunner

import models
from corpora.tables import write_table
from models.commands import app

THINGS = [f"{size} {thing}" for size in ("big", "small", "old") for thing in "abcdefghijklmn"]


@pytest.fixture(scope="session")
def tiny(backbones):
    return backbones["llama"]


@pytest.fixture(scope="session")
def judgements(tmp_path_factory):
    """People accept the useful candidate, which is neither the shortest nor the one `nll` likes."""
    folder = tmp_path_factory.mktemp("judgements")
    for split, things in (("train", THINGS[:30]), ("test", THINGS[30:])):
        rows = []
        for number, thing in enumerate(things):
            texts = ["No.", f"Zzz {thing} qqq zzz qqq zzz qqq zzz."]
            texts.insert(number % 3, f"It is a useful {thing}.")
            row = {"Input.question": f"Why keep a {thing}?", "Input.gold_label": "use"}
            for at, text in enumerate(texts, 1):
                row |= {f"Input.explanation_{at}": text, f"Input.nll_{at}": -len(text)}
            rows += [row | {"Answer.acceptable": str(number % 3 + 1)}] * 3
        write_table({name: [r[name] for r in rows] for name in rows[0]}, folder / f"qa_{split}.csv")
    return folder


@pytest.fixture(scope="session")
def trained_filter(tmp_path_factory, tiny, judgements):
    folder = tmp_path_factory.mktemp("filter")
    models.train(
        "filter", judgements, folder, backbone=tiny, epochs=2, batch_size=4, learning_rate=0.01
    )
    return folder


@pytest.fixture
def explain(tmp_path, monkeypatch):
    """Run the command in a folder with `questions.csv`. Gives the result, with any `.rows`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    columns = {"id": [*"123456"], "Question": [f"Why keep a {x}?" for x in THINGS[:6]]}
    write_table(columns | {"answer": ["use"] * 6}, tmp_path / "questions.csv")

    def explain(*arguments, file="questions.csv", out="out.jsonl"):
        call = ["explain", file, "--out", out, *map(str, arguments)]
        result = CliRunner().invoke(app, call, catch_exceptions=False)
        if result.exit_code == 0 and out.endswith(".jsonl"):
            result.rows = [json.loads(line) for line in (tmp_path / out).read_bytes().splitlines()]
        return result

    return explain


class Completions(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append(body)
            server.keys.add(self.headers["Authorization"])
            number, server.busy = len(server.requests), server.busy + 1
            server.most_busy = max(server.most_busy, server.busy)
        status = server.status(number)
        time.sleep(server.delay)
        prompt = body.get("prompt") or body["messages"][-1]["content"]
        text = server.reply or f"{prompt[-30:]} {body.get('seed')}"
        choice = {"text": text, "message": {"content": text}, "finish_reason": server.finish}
        reply = {"choices": [choice]}
        if refusal := server.refusal(body):
            status, reply = 400, {"error": refusal}
        elif status != 200:
            reply = {"error": {"message": f"No, {self.headers['Authorization']}"}}
        with server.lock:
            server.busy -= 1
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.send_header("Location", f"{server.url}/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    """A mock endpoint. `status(n)` is its status for the nth request; `refusal(body)`, a 400."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Completions) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.options = "--prompter", "mock", "--endpoint", server.url
        server.requests, server.keys, server.lock = [], set(), threading.Lock()
        server.busy = server.most_busy = server.delay = 0
        server.status, server.reply = lambda _: 200, None
        server.finish, server.refusal = "stop", lambda _: None
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
