import json

import pytest


@pytest.mark.parametrize("call", ["mixexpl", "mixexpl build", "models", "models train eib"])
def test_help_imports_nothing_heavy(run, call):
    done = run(*call.split(), "--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "typer" in imported
    assert not imported & {"torch", "spacy", "transformers", "pandas", "pyarrow", "textual"}


def test_perturb_prints_a_line_for_each_text(run):
    done = run(
        "mixexpl", "perturb", "Cats purr.", "Tables.", "--operations", "negate,shuffle", "--json"
    )
    first, second = map(json.loads, done.stdout.splitlines())
    edit = {"operation": "negate", "start": 5, "end": 9, "before": "purr", "after": "do not purr"}
    assert first == {
        "text": "Cats do not purr.",
        "edits": [edit],
        "skipped": {"shuffle": "one-sentence"},
    }
    assert (second["text"], set(second["skipped"])) == ("Tables.", {"negate", "shuffle"})


def test_perturb_shows_terminal_escapes_as_text(run):
    done = run("mixexpl", "perturb", "Go \x1bc [bold] on.\nStop.", "--operations", "shuffle")
    assert done.stdout == "Stop.\nGo \\x1bc [bold] on.\n"
    assert "\x1b" not in done.stderr


@pytest.mark.parametrize(
    ("call", "status", "message"),
    [
        ("mixexpl perturb text --operations negat", 2, "no operation 'negat'"),
        ("mixexpl build --demo --corpus snli", 2, "choose from science_qa"),
        ("mixexpl build --demo --limit 5 --all", 2, "not both"),
        ("mixexpl build --demo --variants 0", 2, "--variants must be"),
        ("mixexpl build --data-dir nowhere", 2, "nowhere doesn't exist"),
        ("mixexpl build --data-dir .", 1, "has no Elementary"),
        ("mixexpl build notes.csv", 2, "Name it with --input"),
        ("mixexpl verify", 1, "holds no corpus"),
        ("models refine model", 2, "Give FILE and --out"),
        ("models refine model --hypothesis text", 1, "holds no trained model"),
    ],
)
def test_a_failure_is_one_message_and_leaves_nothing(run, tmp_path, call, status, message):
    done = run(*call.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
    assert not list(tmp_path.iterdir())
