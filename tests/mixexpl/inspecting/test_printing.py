import json

import pytest
from typer.testing import CliRunner

from mixexpl.commands import app
from mixexpl.inspecting.plain import print_examples


def inspect(*arguments):
    return CliRunner().invoke(app, ["inspect", *map(str, arguments)], catch_exceptions=False)


def ids(*arguments):
    return [json.loads(line)["id"] for line in inspect(*arguments, "--json").stdout.splitlines()]


def test_a_pipe_gets_the_texts_unmarked_and_then_the_edits(small, run):
    result = run("mixexpl", "inspect", small, "--search", "floats")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == (
        "ice/2#0  ice, train\n"
        "Sample      Why?\n"
        "Answer      It is so.\n"
        "Gold        Ice floats. It is light.\n"
        "Hypothesis  Ice floats. It\n"
        'Edits       cut-off: deletes "is light."\n\n'
    )


def test_an_output_that_lacks_a_character_gets_it_spelled_out(small, run):
    result = run("mixexpl", "inspect", small, env={"PYTHONIOENCODING": "ascii"})
    assert result.returncode == 0 and "Caf\\xe9" in result.stdout


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], ["ice/1#0", "ice/2#0", "town/1#0", "town/2#0"]),
        (["--corpus", "town"], ["town/1#0", "town/2#0"]),
        (["--split", "train"], ["ice/1#0", "ice/2#0"]),
        (["--operation", "negate"], ["ice/1#0", "town/1#0"]),
        (["--operation", "shuffle,cut-off"], ["ice/1#0", "ice/2#0"]),
        (["--operation", "negate", "--split", "test"], ["town/1#0"]),
        (["--search", "CAFÉ"], ["town/1#0"]),
        (["--search", "[/]"], ["town/2#0"]),
        (["--search", "ice/2"], ["ice/2#0"]),
        (["--search", ".*"], []),
        (["--limit", "3"], ["ice/1#0", "ice/2#0", "town/1#0"]),
    ],
)
def test_filters(small, options, expected):
    assert ids(small, *options) == expected


def test_no_match_is_said_on_standard_error(small):
    result = inspect(small, "--search", "walrus")
    assert (result.exit_code, result.stdout) == (0, "")
    assert 'No pair has text "walrus"' in result.stderr


@pytest.mark.parametrize(
    ("facet", "valid"), [("corpus", "ice, town"), ("split", "train, test"), ("operation", "negate")]
)
def test_an_unknown_name_is_refused_with_the_valid_ones(small, facet, valid):
    result = inspect(small, f"--{facet}", "nope")
    assert result.exit_code == 2
    assert f"no {facet} 'nope'" in result.stderr and valid in result.stderr


def test_a_search_in_another_encoding_is_refused(small):
    assert inspect(small, "--search", "caf\udce9").exit_code == 2


def test_markup_and_escapes_show_as_text(small):
    for options in ([], ["--json"], ["--stats"]):
        output = inspect(small, *options).stdout
        assert "\x1b" not in output and "\u202e" not in output
        assert "[red]<b>mine" in output
    assert "[bold]x[/bold] [/] </script>" in inspect(small).stdout


def test_json_has_the_exact_row_and_its_split(small):
    record = json.loads(inspect(small, "--json", "--search", "town/2").stdout)
    assert record["split"] == "test" and "\x1b[31m" in record["explanation"]
    assert record["edits"][0]["operation"] == "[red]<b>mine"


def test_statistics_count_each_corpus(small):
    statistics = json.loads(inspect(small, "--stats", "--json").stdout)
    ice = statistics["corpora"]["ice"]
    assert statistics["overall"]["operations"]["negate"] == 2
    assert (ice["pairs"], ice["operations"]["negate"]) == (2, 1)
    assert ice["words"] == {"gold": {"8": 1, "5": 1}, "hypothesis": {"10": 1, "3": 1}}
    assert ice["skipped"] == {"no-operation": 7}
    assert "Words in the gold (median 5)" in inspect(small, "--stats", "--corpus", "ice").stdout


def test_an_unfinished_build_shows_what_it_has(unfinished, just_begun):
    assert ids(unfinished) == ["ice/1#0", "ice/2#0"]
    assert "unfinished" in inspect(unfinished).stderr
    assert inspect(just_begun).exit_code == inspect(just_begun, "--stats").exit_code == 0


def test_a_limit_reads_no_further_than_it_must(large):
    (large / "data/train-00001.parquet").unlink()
    assert inspect(large, "--limit", "100").exit_code == 0
    result = inspect(large)
    assert result.exit_code == 1 and "train-00001.parquet is missing or damaged" in result.stderr


def test_a_shard_from_elsewhere_is_refused(small, large):
    (large / "data/train-00000.parquet").write_bytes(
        (small / "data/test-00000.parquet").read_bytes()
    )
    assert "not what the manifest describes" in inspect(large).stderr


def test_a_missing_corpus_or_file_is_named(tmp_path):
    assert "holds no corpus" in inspect(tmp_path).stderr
    assert "pairs.csv doesn't exist" in inspect(tmp_path / "pairs.csv").stderr


def test_the_authors_columns_give_a_word_diff(tmp_path):
    path = tmp_path / "theirs.csv"
    path.write_text(
        "task_name,task_ipt,task_opt,expl_ipt,expl_opt,neg_op\n"
        "quiz,A quiz.<|exp|>Why?,So.,Let's see.<|exp|>Ice is not cold,Ice is cold,['neg']\n"
        "exam,An exam.<|exp|>How?,So.,Let's see.<|exp|>Go go,Go,['repeat_ngram']\n"
    )
    output = inspect(path, "--operation", "neg").stdout
    assert "Ice is {+not+} cold" in output and "<|exp|>" not in output and "exam" not in output
    assert ids(path, "--corpus", "exam") == ["2"]


def test_refined_rows_show_what_refining_changed(tmp_path):
    path = tmp_path / "refined.csv"
    path.write_bytes(
        "hypothesis,prediction,status\nUn café froid,Un café,refined\n".encode("cp1252")
    )
    assert "--encoding" in inspect(path).stderr
    output = inspect(path, "--encoding", "cp1252").stdout
    assert "1  refined" in output and "Un café [-froid-]" in output


@pytest.mark.parametrize("name", ["refined.csv", "refined.jsonl", "refined.parquet"])
def test_a_refiners_changes_are_listed_counted_and_filtered(refined, name):
    result = inspect(path := refined(name))
    ice, oil, wood = result.stdout.strip().split("\n\n")
    assert ice.splitlines()[2:] == [
        "Prediction  Ice is light. It floats.",
        'Changes     repeat: deletes "Ice is light."',
        "            spacing: changes the spacing",
        '            needless: deletes "Sure!"',
        '            capital: "ice" -> "Ice"',
        '            stop: adds "."',
    ]
    assert oil == "2  unchanged\nHypothesis  Oil floats.\nPrediction  Oil floats."
    assert wood.endswith("Diff        [-Sure!-] Wood [-floats.-]")
    assert "1 row(s)" in result.stderr and "so a word diff is shown" in result.stderr
    assert ids(path, "--operation", "needless") == ["1"]
    counts = json.loads(inspect(path, "--stats", "--json").stdout)["overall"]["changes"]
    assert counts == dict.fromkeys(["repeat", "spacing", "needless", "capital", "stop"], 1)


def test_changes_and_operations_are_filtered_alike_and_counted_apart(refined):
    path = refined(operations=[["echo"], ["loop"], []])
    assert ids(path, "--operation", "loop,stop") == ["1", "2"]
    counts = json.loads(inspect(path, "--stats", "--json", "--operation", "stop").stdout)["overall"]
    assert (counts["operations"], len(counts["changes"])) == ({"echo": 1}, 5)


@pytest.mark.parametrize("cell", ["my notes", "", None, 3, [1], [{"operation": "x"}], "[{"])
def test_a_column_of_other_changes_gives_a_word_diff(refined, cell):
    assert inspect(refined(changes=[cell] * 3)).stdout.count("Diff  ") == 3


def test_a_folder_or_a_glob_of_shards_is_a_table(refined, tmp_path):
    refined("part-1.parquet"), refined("part-2.parquet")
    for name in (tmp_path, tmp_path / "part-*"):
        assert ids(name, "--operation", "repeat") == ["1", "4"]


def test_a_table_without_pairs_is_refused(tmp_path):
    path = tmp_path / "golds.csv"
    path.write_text("claim,explanation\na,b\n")
    result = inspect(path)
    assert result.exit_code == 1 and "no column 'hypothesis'" in result.stderr


def test_examples_are_varied_and_name_their_edits(small, capsys):
    print_examples(small, 2)
    output = capsys.readouterr().out
    assert output.count("Hypothesis") == 2
    assert "[shuffle:" in output and "town/" in output and "\x1b" not in output
