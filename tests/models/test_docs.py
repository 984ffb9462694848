"""The docs' commands all parse, and their quick commands and Python examples run.

They run as written, but the presets are swapped for tiny models that train for two steps.
"""

import re
import shlex
import shutil
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest
from typer.main import get_command
from typer.testing import CliRunner

import cli
import mixexpl
import models
from mixexpl.recipe import Recipe, load_recipe

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
#: What needs a download of data, a large model, a server, or people.
SLOW = re.compile(
    r"ecqa|movies|fever|eib:|benchmarks/|tcp:|address|/cluster|filter|--data-dir|verify pairs|"
    r"--endpoint|golds|six-corpora|"
    r"returned|bottlesum|BertScorer\(|\$file|\$answers|explanations \S+$|^mixexpl build$|pairs-liar"
)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page].read_text("utf-8"), re.DOTALL)


def commands(page):
    script = "".join(blocks(page, "sh")).replace("\\\n", " ")
    calls = [shlex.split(line.split(" | ")[0], comments=True) for line in script.splitlines()]
    return [call for call in calls if call and call[0] in cli.__all__]


def quick_commands(page):
    return [call for call in commands(page) if not SLOW.search(" ".join(call))]


def quick_examples(page):
    return [block for block in blocks(page, "python") if not SLOW.search(block)]


@pytest.fixture
def project(tmp_path, monkeypatch, demo_corpus, encoder):
    """Makes a working folder with the files that an example reads."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("models.training.report.write_plot", lambda *_: None)
    for kind, backbone in (("editor", encoder), ("sparse_ib", encoder)):
        presets = import_module(f"models.{kind}.settings").PRESETS
        shape, training = presets["default"]
        quick = replace(shape, backbone=backbone), replace(training, max_steps=2, validations=1)
        monkeypatch.setitem(presets, "default", quick)

    def project(example):
        for name in ("mixexpl-corpus", "mixexpl-demo", "DIR"):
            if "build --demo" not in example:
                shutil.copytree(demo_corpus, name)
        rows = mixexpl.load(demo_corpus).head(6)
        rows = rows[["task_input", "task_output", "hypothesis", "explanation"]]
        rows.to_csv("answers.csv", index=False)
        if "refined.jsonl" not in re.findall(r'(?:--out |"answers.csv", ")([\w.]+)', example):
            refined = rows.assign(prediction=rows.explanation, reference=rows.explanation)
            refined.to_json("refined.jsonl", orient="records", lines=True)
            shutil.copy("refined.jsonl", "other.jsonl")
        reviews = pd.DataFrame({"claim": rows.task_input, "reason": rows.explanation})
        reviews.to_csv("reviews.csv", index=False)
        reviews.to_excel("reviews.xlsx", index=False)
        return {"hypotheses": ["It is. It is."], "task_inputs": ["Why?"], "task_outputs": ["So."]}

    return project


@pytest.mark.parametrize("page", [*filter(commands, PAGES)])
def test_every_command_and_option_exists(page):
    for program, *arguments in commands(page):
        command = get_command(getattr(cli, program))
        while hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert {word for word in arguments if word.startswith("--")} <= known


@pytest.mark.parametrize("page", [*filter(quick_commands, PAGES)])
def test_quick_commands_run(page, project):
    calls = quick_commands(page)
    if page == "README.md":  # Its EIB model trains on the demo here, in place of the six corpora.
        calls.insert(3, ["models", "train", "eib", "--data", "mixexpl-corpus"])
    project("\n".join(map(" ".join, calls)))
    for program, *arguments in calls:
        if arguments[0] == "build":
            arguments += ["--recipe", "rules", "--workers", "1", "--overwrite"]
        done = CliRunner().invoke(getattr(cli, program), arguments)
        assert done.exit_code == 0, (arguments, done.output)


@pytest.mark.parametrize("page", [*filter(quick_examples, PAGES)])
def test_python_examples_run(page, project):
    example = "\n".join(quick_examples(page))
    exec(example, project(example))


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page].read_text("utf-8"))
    for file, anchor in links:
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_every_public_name_loads():
    for package in (mixexpl, models):
        assert all(getattr(package, name) for name in package.__all__)


def test_the_documented_recipe_is_the_default_and_the_operation_loads(run, tmp_path):
    (tmp_path / "recipe.toml").write_text(blocks("operations.md", "toml")[0])
    assert load_recipe(tmp_path / "recipe.toml") == Recipe()
    (tmp_path / "my_ops.py").write_text(blocks("operations.md", "python")[-1])
    done = run("mixexpl", "perturb", "It rains.", "--operations", "my_ops.py:Hedge", cwd=tmp_path)
    assert done.stdout == "It rains, probably.\n"
