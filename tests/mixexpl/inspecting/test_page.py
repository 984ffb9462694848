"""The web page, run in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest
from typer.testing import CliRunner

from mixexpl.commands import app

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]
PRELUDE = """
const all = (query) => [...document.querySelectorAll(query)];
const shown = () => all("article h2").map((heading) => heading.firstChild.data);
const set = (id, value) => {
  document.getElementById(id).value = value;
  document.getElementById(id).dispatchEvent(new Event("input", { bubbles: true }));
  return shown();
};
"""


def write(source, page, *options):
    arguments = ["inspect", str(source), "--html", str(page), *options]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.fixture
def visit(tmp_path):
    """Open a page, and give the value of a JavaScript expression."""
    if not CHROMIUM:
        pytest.skip("Chromium is not on PATH")

    def evaluate(source, expression, *options):
        page = tmp_path / "page.html"
        assert write(source, page, *options).exit_code == 0
        probe = f"{PRELUDE} document.body.dataset.result = JSON.stringify({expression});"
        with page.open("a", encoding="utf-8") as file:
            file.write(f"<script>{{{probe}}}</script>")
        command = [CHROMIUM, *FLAGS, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
        result = subprocess.run([*command, page.as_uri()], capture_output=True, timeout=120)
        found = re.search('<body data-result="(.*?)">', result.stdout.decode())
        assert found, result.stderr.decode()
        return json.loads(html.unescape(found[1]))

    return evaluate


def test_the_page_marks_filters_charts_and_keeps_text_as_text(small, visit):
    seen = visit(
        small,
        """{
          everything: shown(),
          marks: all("article:first-child .hypothesis mark").map((mark) =>
            [getComputedStyle(mark, "::before").content, mark.textContent]),
          odd: all("article:last-child .gold")[0].textContent,
          injected: all("img, article b:not(.name)").length,
          fetched: performance.getEntriesByType("resource").length,
          operation: set("operation", "negate"),
          split: set("split", "test"),
          search: (set("split", ""), set("operation", ""), set("search", "DOES NOT MELT in")),
          corpus: (set("search", ""), set("corpus", "ice")),
          charts: all("aside tr").map((row) => row.textContent),
          bars: all(".bar").filter((bar) => bar.offsetWidth > 0).length,
        }""",
    )
    assert seen["everything"] == ["ice/1#0", "ice/2#0", "town/1#0", "town/2#0"]
    assert seen["marks"] == [
        ['"shuffle"', "It does not melt in the sun. Ice is hot."],
        ['"negate"', "does not melt"],
        ['"antonym"', "hot"],
    ]
    assert "</script><img src=x onerror=alert(1)> {{7*7}} \\x1b[31m \\u202e" in seen["odd"]
    assert seen["injected"] == seen["fetched"] == 0
    assert seen["operation"] == ["ice/1#0", "town/1#0"]
    assert seen["split"] == ["town/1#0"]
    assert seen["search"] == ["ice/1#0"]
    assert seen["corpus"] == ["ice/1#0", "ice/2#0"]
    assert {"negate1", "no-operation7"} <= set(seen["charts"]) and seen["bars"] > 5


def test_past_the_limit_the_page_samples_and_says_so(large, visit):
    seen = visit(
        large,
        """{
          about: all("#about")[0].textContent,
          first: shown().length,
          more: (all("#more")[0].click(), shown()),
          charts: all("aside tr").map((row) => row.textContent),
        }""",
        "--limit=80",
    )
    assert "A random sample of 80 of the 500 pairs" in seen["about"]
    assert (seen["first"], len(set(seen["more"]))) == (50, 80)
    assert {int(name[4:-2]) // 100 for name in seen["more"]} == {0, 1, 2, 3, 4}
    assert "antonym500" in seen["charts"]


def test_a_table_shows_a_word_diff(tmp_path, visit):
    path = tmp_path / "pairs.csv"
    path.write_text("explanation,hypothesis\nIce is cold,Ice is hot\n")
    assert visit(path, 'all("del, ins").map((node) => node.textContent)') == ["cold", "hot"]


def test_a_refiners_changes_are_marked_filtered_and_charted(refined, visit):
    seen = visit(
        refined(),
        """{
          struck: all("mark")
            .filter((mark) => getComputedStyle(mark).textDecorationLine === "line-through")
            .map((mark) => `${mark.dataset.operation} ${mark.textContent}`),
          diff: all("del").map((node) => node.textContent),
          filtered: set("operation", "needless"),
          chart: all("caption")[0].textContent,
        }""",
    )
    assert seen["struck"] == ["needless Sure!", "capital ice", "repeat Ice is light."]
    assert seen["diff"] == ["Sure!", "floats."]
    assert (seen["filtered"], seen["chart"]) == (["1"], "Pairs by change")


def test_filters_keep_other_rows_off_the_page_and_it_links_to_nothing(small, tmp_path):
    page = tmp_path / "page.html"
    assert "with 2 pairs" in write(small, page, "--split", "train").stderr
    text = page.read_text("utf-8")
    assert "ice/1#0" in text and "town/" not in text and str(tmp_path) not in text
    assert not re.search(r"https?:|src=|href=|url\(|@import", text)


def test_the_heading_keeps_a_search_as_text(small, tmp_path):
    write(small, tmp_path / "page.html", "--search", "<i>nowhere")
    assert "&lt;i&gt;nowhere" in (tmp_path / "page.html").read_text("utf-8")


def test_no_file_is_replaced_unasked(small, tmp_path):
    page = tmp_path / "page.html"
    page.write_text("mine")
    assert write(small, page).exit_code == 2 and page.read_text() == "mine"
    assert write(small, page, "--overwrite").exit_code == 0
    assert write(small, small / "manifest.json", "--overwrite").exit_code == 2
