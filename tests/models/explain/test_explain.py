import json
import shutil
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import torch
from safetensors.torch import load_file

import models
from corpora.pairs import read_pairs
from corpora.tables import write_table
from corpora.task_text import Sample
from models.explain import local
from models.explain.prompts import ENDINGS, Request, paper_prompt
from models.explain.sampling import sample_top_p
from models.refined import Refined
from perturb.runtime.pretrained import load_tokenizer
from perturb.text.edits import Edit, replay


def table(name, **columns):
    write_table(columns, Path(name))
    return name


def prompts(server):
    return [r.get("prompt") or r["messages"][-1]["content"] for r in server.requests]


def test_the_papers_prompts():
    question = Sample.of_question("The gift lies under what?", "Christmas tree.")
    assert paper_prompt(question, ENDINGS["because"]) == (
        "Let's explain question and answer. Question is the gift lies under what? "
        "Answer is Christmas tree because"
    )
    inference = Sample.of_inference("A statue stands alone.", "NASA is there", "contradiction")
    for sample in (inference, Sample.of_task(inference.task_input, inference.task_output)):
        assert paper_prompt(sample, ENDINGS["why"]) == (
            "Let's explain a natural language inference. Premise is a statue stands alone. "
            "It is a contradiction to say NASA is there. Why?"
        )


def test_all_steps_equal_the_steps_one_by_one(explain, tiny, encoder, trained_filter, demo_corpus):
    models.train("eib", demo_corpus, "eib", backbone=encoder, max_steps=1, batch_size=2)
    prompting = "--prompter", tiny, "--max-tokens", 6
    rows = explain(*prompting, "--filter", trained_filter, "--refiner", "eib").rows
    assert [*rows[0]] == [
        *("id", "Question", "answer", "task_input", "task_output"),
        *("candidates", "hypothesis", "prediction", "status", "changes"),
    ]
    assert all(len(r["candidates"]) == 8 and r["hypothesis"] in r["candidates"] for r in rows)
    assert any(row["hypothesis"] != row["candidates"][0] for row in rows)
    explain(*prompting, "--candidates", 8, out="1.parquet")
    explain("--filter", trained_filter, file="1.parquet", out="2.json")
    last = explain(*prompting, "--refiner", "eib", file="2.json", out="3.jsonl")
    assert last.rows == rows
    assert "Prompting is skipped" in last.stderr


def test_a_refiners_changes_are_written_and_survive_an_interruption(explain, server, monkeypatch):
    chunks = []

    def many(hypotheses, *_):
        chunks.append(hypotheses)
        if len(chunks) == 2:
            raise KeyboardInterrupt
        return [Refined(h[4:], "refined", [Edit("needless", 0, 4, h[:4], "")]) for h in hypotheses]

    monkeypatch.setattr("models.refining.load_refiner", lambda _: SimpleNamespace(many=many))
    monkeypatch.setattr("models.explain.steps._REFINED_AT_ONCE", 3)
    options = *server.options, "--refiner", "bottlesum"
    assert "resumes" in explain(*options, out="out.csv").stderr
    assert explain(*options, out="out.csv").exit_code == 0
    assert len(chunks) == 3
    written = read_pairs(Path("out.csv"))
    changes = [[Edit(**e) for e in json.loads(cell)] for cell in written.table.text("changes")]
    assert [*map(replay, written.hypothesis, changes)] == written.prediction
    assert [len(row) for row in changes] == [1] * 6


def test_a_row_has_its_own_seed(explain, tiny, monkeypatch):
    monkeypatch.setenv("MIXEXPL_PRECISION", "float32")
    options = "--prompter", tiny, "--max-tokens", 6, "--candidates", 4, "--overwrite"
    row = explain(*options).rows[3]
    table("few.csv", question=["A much longer one, " * 5, row["Question"]], answer=["no", "use"])
    assert explain(*options, file="few.csv").rows[1]["candidates"] == row["candidates"]
    reseeded = explain(*options, "--seed", 1).rows[3]["candidates"]
    assert [a == b for a, b in zip(reseeded, row["candidates"], strict=True)] == [1, 1, 0, 0]


def test_an_interrupted_local_run_resumes_to_the_same_result(explain, tiny, monkeypatch):
    options, generate, batches = ("--prompter", tiny, "--candidates", 4), local._generate, []

    def interrupted(model, tokenizer, batch, *rest):
        batches.append(batch)
        if len(batches) == 2:
            raise KeyboardInterrupt
        return generate(model, tokenizer, batch, *rest)

    monkeypatch.setattr(local, "_MAX_BATCH_ROWS", 8)
    monkeypatch.setattr(local, "_generate", interrupted)
    assert "resumes" in explain(*options).stderr
    resumed = explain(*options).rows
    assert len(batches) == 3 + 1
    assert resumed == explain(*options, out="whole.jsonl").rows


def test_sampling_follows_the_nucleus():
    logits = torch.tensor([0.06, 0.5, 0.03, 0.29, 0.12]).log().expand(4_000, -1)
    generators = [torch.Generator().manual_seed(seed) for seed in range(len(logits))]
    counts = Counter(sample_top_p(logits, generators, 0.9).tolist())
    shares = {token: 0.91 * count / len(logits) for token, count in counts.items()}
    assert shares == pytest.approx({1: 0.5, 3: 0.29, 4: 0.12}, abs=0.02)


def test_a_model_with_only_bin_weights(explain, tiny):
    weights = shutil.copytree(tiny, Path("old")) / "model.safetensors"
    torch.save(load_file(weights), "old/pytorch_model.bin")
    weights.unlink()
    old = explain("--prompter", "old", "--max-tokens", 4, out="old.jsonl")
    assert old.rows == explain("--prompter", tiny, "--max-tokens", 4).rows


def test_rows_that_cannot_be_prompted_are_kept_and_reported(explain, tiny):
    table("odd.csv", question=["Why?", "Why?", "long " * 900], answer=["so", " ", "so"])
    done = explain("--prompter", tiny, "--max-tokens", 4, file="odd.csv")
    assert [len(row["candidates"]) for row in done.rows] == [1, 0, 0]
    assert "line 3: not prompted" in done.stderr
    assert "line 4: a prompt is too long" in done.stderr
    assert "1 explained" in done.stdout


def test_users_text_stays_text(explain, server, tiny):
    table("in.csv", question=["Is {answer} {0} a set?"], answer=["\\1"], **{"My Topic": ["maths"]})
    template = '{"about": {"topic": "{my_topic}"}} {question} {answer} {{answer}}'
    explain(*server.options, "--template", template, file="in.csv")
    assert prompts(server) == ['{"about": {"topic": "maths"}} Is {answer} {0} a set? \\1 {answer}']
    tokenizer = load_tokenizer(tiny)
    tokens = local._encode(
        Request(prompt="a <|endoftext|> b"), tokenizer, ["<|endoftext|>"], chat=False
    )
    assert tokenizer.eos_token_id not in tokens


@pytest.mark.parametrize(
    ("reply", "candidate"),
    [
        (" <think>a\n\nb</think>\n\nSo.", "So."),
        ("The template opened it.\n</think>\n\nSo.", "So."),
        ("<think>Cut off", ""),
        ("<thinking>a</thinking>So.\n<think>b</think>\nYes.", "So.\nYes."),
        ("Models write <think> and </think> tags.", "Models write <think> and </think> tags."),
        ("It ends with `</think>`.", "It ends with `</think>`."),
    ],
)
@pytest.mark.parametrize("chat", [True, False])
def test_a_candidate_has_no_thoughts(reply, candidate, chat):
    assert Request(prompt="Why?", examples=(("A?", "B."),)).candidate(reply, chat=chat) == candidate


@pytest.mark.parametrize("is_special", [True, False])
@pytest.mark.parametrize(
    ("ending", "written", "candidate"),
    [
        ("<think>\n", "Let me see", ""),
        ("<think>\n", "Let me see.</think> So.<|endoftext|>", "So."),
        ("<think></think>", "So.", "So."),
        ("", "<think>Let me see.</think> So.", "So."),
    ],
)
def test_thoughts_that_a_chat_template_opens_are_not_stored(
    tiny, is_special, ending, written, candidate
):
    tokenizer, request = load_tokenizer(tiny), Request(prompt="Why?")
    tokenizer.add_tokens(["<think>", "</think>"], special_tokens=is_special)
    tokenizer.chat_template = "{{ messages[0].content }} Reply:{{ " + repr(ending) + " }}"
    prompt = local._encode(request, tokenizer, [], chat=True)
    model = SimpleNamespace(
        device="cpu",
        generation_config=SimpleNamespace(pad_token_id=0),
        generate=lambda **_: torch.tensor([prompt + tokenizer(written).input_ids]),
    )
    assert local._generate(model, tokenizer, {request: prompt}, 9, True) == {request.key: candidate}


def test_an_inferences_hypothesis_is_not_ours(explain, server):
    table("nli.csv", premise=["A dog runs."], Hypothesis=["It sleeps."], label=["Contradiction"])
    server.reply = "It can't do both."
    explain(*server.options, file="nli.csv", out="out.csv")
    assert prompts(server)[0].endswith("It is a contradiction to say it sleeps because")
    pairs = read_pairs(Path("out.csv"))
    assert (pairs.hypothesis, pairs.table.text("nli_hypothesis")) == (
        [server.reply],
        ["It sleeps."],
    )
    assert pairs.task_input == ["Premise is A dog runs. Hypothesis is It sleeps."]


def test_examples_come_first_and_never_give_a_row_away(explain, server):
    table("shots.csv", question=["A?", "B?", "C?"], answer=[*"abc"], explanation=["1\n1", "2", "3"])
    options = *server.options, "--examples", "shots.csv", "--shots", 2, "--concurrency", 1
    options += "--template", "{question} {answer}:", "--overwrite"
    server.reply = " Because.\n\nD? d: 4"
    assert explain(*options, "--no-chat", file="shots.csv").rows[0]["hypothesis"] == "Because."
    assert prompts(server)[0] == "B? b: 2\n\nC? c: 3\n\nA? a:"
    assert prompts(server)[2] == "A? a: 1 1\n\nB? b: 2\n\nC? c:"
    explain(*options, file="shots.csv")
    turns = [(turn["role"], turn["content"]) for turn in server.requests[-1]["messages"]]
    assert turns[:2] == [("user", "A? a:"), ("assistant", "1 1")]


@pytest.mark.parametrize(
    ("options", "columns", "status", "message"),
    [
        ("", {}, 2, "has no explanations yet"),
        ("--seed 1", {}, 2, "Without --prompter"),
        ("--prompter x --retries 1", {}, 2, "needs --endpoint"),
        ("--prompter x --candidates 0", {}, 2, "--candidates must be"),
        ("--prompter x --endpoint URL?key=1", {}, 2, "no password or query"),
        ("MOCK --template becuase", {}, 2, "has no field"),
        ("MOCK --template {topic}", {}, 2, "offers task_input, task_output, question"),
        ("MOCK --examples in.jsonl", {}, 1, "an example needs"),
        ("MOCK --filter nowhere", {}, 1, "holds no trained model"),
        ("MOCK --refiner FILTER", {}, 1, "kind 'filter', not 'eib'"),
        ("MOCK --refiner bottlesum", {"Status": "open"}, 1, "which refining would replace"),
        ("MOCK --refiner bottlesum", {"changes": "none"}, 1, "which refining would replace"),
        ("MOCK", {"cut_off": 0.5}, 1, "which prompting would replace"),
        ("--filter FILTER", {"hypothesis": "Mine."}, 2, "has no candidates"),
        ("--filter FILTER", {"hypothesis": "Mine.", "candidates": ["a"]}, 1, "would replace it"),
        ("--filter FILTER", {"candidates": "a, b"}, 1, "must hold a list"),
    ],
)
def test_a_wrong_call_costs_no_request(
    explain, server, trained_filter, options, columns, status, message
):
    Path("in.jsonl").write_text(json.dumps({"question": "Why?", "answer": "so"} | columns))
    names = {"MOCK": " ".join(server.options), "URL": server.url, "FILTER": str(trained_filter)}
    for name, value in names.items():
        options = options.replace(name, value)
    failed = explain(*options.split(), file="in.jsonl")
    assert (failed.exit_code, message in failed.stderr) == (status, True), failed.stderr
    assert not server.requests
    assert not list(Path().glob("out*"))


def test_a_frame_is_explained_and_keeps_its_index(server, tmp_path):
    rows = pd.DataFrame({"question": ["Why?"], "answer": ["so"]}, index=pd.Index(["a"], name="key"))
    server.reply = "Because."
    models.explain_table(rows, tmp_path / "out.parquet", prompter="mock", endpoint=server.url)
    assert pd.read_parquet(tmp_path / "out.parquet").hypothesis.to_dict() == {"a": "Because."}
    frame = models.explain_table(rows, prompter="mock", endpoint=server.url)
    assert frame.hypothesis.to_dict() == {"a": "Because."}
    assert list(frame) == list(pd.read_parquet(tmp_path / "out.parquet"))


def test_an_input_with_more_than_rows_is_not_replaced(explain, server):
    text = json.dumps({"note": "mine", "rows": [{"question": "Why?", "answer": "so"}]})
    Path("in.json").write_text(text)
    failed = explain(*server.options, "--overwrite", file="in.json", out="in.json")
    assert (failed.exit_code, "would lose" in failed.stderr) == (2, True)
    assert Path("in.json").read_text() == text


def test_the_output_is_not_overwritten(explain, server):
    Path("out.jsonl").write_text("mine")
    assert explain(*server.options).exit_code == 2
    assert Path("out.jsonl").read_text() == "mine"
