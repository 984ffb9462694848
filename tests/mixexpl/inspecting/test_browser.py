"""The browser, driven by Textual's pilot and judged by what is on its screen."""

import asyncio
import os
import select
import subprocess
import sys
from pathlib import Path

import pytest

from mixexpl.inspecting.browser import Browser
from mixexpl.inspecting.filters import PairFilter
from mixexpl.inspecting.sources import open_pairs


def screens(path, *turns, size=(120, 40), **wanted):
    """The text on the screen at the start, and after each list of keys."""

    async def drive():
        app = Browser(open_pairs(path), PairFilter(**wanted))
        seen = []
        async with app.run_test(size=size, notifications=True) as pilot:
            for keys in ([], *turns):
                for key in keys:
                    await (key(pilot) if callable(key) else pilot.press(key))
                await pilot.pause()
                await app.workers.wait_for_complete()
                await pilot.pause()
                await pilot.pause()
                seen.append("\n".join(line.text for line in app.screen._compositor.render_strips()))
        return seen

    return asyncio.run(drive())


def typed(text):
    async def enter(pilot):
        pilot.app.focused.value = text
        await pilot.press("enter")

    return enter


@pytest.mark.parametrize("size", [(120, 40), (80, 24)])
def test_the_first_screen_has_the_list_and_a_pair_with_named_edits(small, size):
    (first,) = screens(small, size=size)
    for expected in ("1 of 4", "town/2#0", "Why?", "[antonym: cold]", "[negate: does not", "Help"):
        assert expected in first


def test_in_a_terminal_the_command_opens_the_browser_and_q_ends_it(small):
    screen, terminal = pytest.importorskip("pty").openpty()
    command = [Path(sys.executable).with_name("mixexpl"), "inspect", small]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    process = subprocess.Popen(command, env=os.environ | {"TERM": "xterm"}, **streams)
    drawn = b""
    try:
        for _ in range(5_000):  # Bounded, so that a browser that hangs fails the test.
            if process.poll() is not None:
                break
            if select.select([screen], [], [], 0.1)[0]:
                drawn += os.read(screen, 65_536)
            elif b"1 of 4" in drawn:
                os.write(screen, b"q")
    finally:
        process.kill()
        os.close(screen)
        os.close(terminal)
    assert process.returncode == 0 and b"1 of 4" in drawn


def test_the_first_screen_reads_only_the_first_shard(large):
    for shard in sorted((large / "data").iterdir())[1:]:
        shard.unlink()
    first, last, searched = screens(large, ["end"], ["/", typed("block")])
    assert "1 of 500" in first and "Block 0 is [antonym: hot]" in first
    assert "missing or damaged" in last
    assert "1 of 100" in searched and "stopped early" in searched


def test_keys_and_clicks_move_through_shards_and_row_groups(large):
    async def click(pilot):
        await pilot.click("PairList", offset=(5, 3))

    _, down, end, up, clicked = screens(large, ["down", "j"], ["end"], ["up"], ["home", click])
    assert "Block 2 is" in down and "Block 498 is" in up and "Block 3 is" in clicked
    assert "500 of 500" in end and "▸ ice/499#0" in end


def test_stepping_through_edits(small):
    _, first, last, whole, other = screens(small, ["right"], ["l", "l"], ["right"], ["left", "j"])
    assert "Edit 1 of 3  shuffle" in first
    assert "Edit 3 of 3  negate" in last and "It [negate: melts] in the sun. Ice is hot." in last
    assert "Hypothesis" in whole and "Hypothesis" in other


def test_filters_add_up_and_clear(small):
    _, corpus, split, cleared = screens(
        small, ["c", "down", "down", "enter"], ["s", "down", "enter"], ["x"]
    )
    assert "1 of 2 with corpus town" in corpus and "ice/1" not in corpus
    assert "No pair matches" in split
    assert "1 of 4" in cleared


def test_choosing_an_operation_then_clearing_keeps_the_pair(small):
    _, chosen, cleared = screens(small, ["o", "end", "up", "enter", "down"], ["escape"])
    assert "2 of 2 with operation negate" in chosen
    assert "3 of 4" in cleared and "Café" in cleared


def test_search_and_cancelling_one(small):
    _, found, kept = screens(small, ["/", *"caf", "enter"], ["/", "q", "x", "escape"])
    assert '1 of 1 with text "caf"' in found and '1 of 1 with text "caf"' in kept


def test_going_to_an_id_clears_filters_that_hide_it(large):
    first, shown, hidden, missing = screens(
        large,
        ["g", typed("ice/412#0")],
        ["g", typed("ice/250")],
        ["g", typed("[/]nope")],
        search="Block 41",
    )
    assert "1 of 11" in first and "4 of 11" in shown
    assert "251 of 500" in hidden and "▸ ice/250#0" in hidden
    assert "No pair has the id [/]nope" in missing


def test_a_random_pair_is_another_one_within_the_filter(small):
    _, moved = screens(small, ["r"], corpus=("ice",))
    assert "2 of 2" in moved


def test_statistics_for_each_corpus(small):
    _, overall, ice, town, back = screens(small, ["t"], ["right"], ["right"], ["escape"])
    assert "4 pairs" in overall and "Pairs by operation" in overall
    assert "2 pairs" in ice and "no-operation 7" in ice and "gold (median 5)" in ice
    assert "no-operation" not in town and "[red]<b>mine" in town
    assert "1 of 4" in back


def test_help(small):
    _, shown, closed = screens(small, ["?"], ["escape"], size=(80, 24))
    assert "Go to a random pair" in shown and "Go to a random pair" not in closed


def test_markup_and_escapes_show_as_text(small):
    first, chooser = screens(small, ["o"], search="[/]")
    assert "[bold]x[/bold] [/] </script>" in first and "\\x1b[31m \\u202e" in first
    assert "[[red]<b>mine: Again" in first and "[red]<b>mine" in chooser
    assert "\x1b" not in first + chooser


def test_a_build_with_no_pairs_yet_takes_every_key(just_begun):
    first, *_ = screens(just_begun, ["j", "end", "right", "r", "c", "space", "x"], ["t"])
    assert "unfinished build" in first and "No pairs." in first


def test_a_table_shows_a_word_diff(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text("id,explanation,hypothesis\n[/],Ice is cold,Ice is hot\n")
    first, stepped, statistics = screens(path, ["right"], ["t"])
    assert "Ice is [-cold-]" in first and "Ice is {+hot+}" in first
    assert "no edits" in stepped and "Words in the gold" in statistics


def test_a_refiners_changes_are_shown_stepped_through_and_filtered(refined):
    first, stepped, chosen, statistics = screens(
        refined(), ["right"], ["o", "down", "enter"], ["t"]
    )
    assert "[needless: Sure!]" in first and "Changes" in first and "Gold" not in first
    assert "Edit 1 of 5" in stepped and "[repeat: Ice is light.]" in stepped
    assert "1 of 1 with operation capital" in chosen and "Pairs by change" in statistics
