from hypothesis import given
from hypothesis import strategies as st

from mixexpl.inspecting.cards import marked_text
from mixexpl.inspecting.filters import PairFilter
from mixexpl.inspecting.marking import merged_diff, nest, passages, step_passages
from mixexpl.inspecting.pair import Pair
from mixexpl.inspecting.sources import open_pairs
from perturb.text.edits import Edit, Span


def without_colour(shown):
    return {label: marked_text(pieces).plain for label, pieces in shown.items()}


def bare(pieces):
    return "".join(piece if isinstance(piece, str) else bare(piece.pieces) for piece in pieces)


def names(pieces):
    marks = [piece for piece in pieces if not isinstance(piece, str)]
    return {name for mark in marks for name in (mark.operation, *names(mark.pieces))}


def test_edits_are_named_in_both_texts_even_through_a_shuffle(small):
    shown = without_colour(passages(open_pairs(small).pair(0)))
    assert shown["Gold"] == "Ice is [antonym: cold]. It [negate: melts] in the sun."
    assert shown["Hypothesis"] == (
        "[shuffle: It [negate: does not melt] in the sun. Ice is [antonym: hot].]"
    )


def test_a_deletion_leaves_its_name(small):
    shown = without_colour(passages(open_pairs(small).pair(1)))
    assert shown["Gold"] == "Ice floats. It [cut-off: is light.]"
    assert shown["Hypothesis"] == "Ice floats. It[cut-off]"


def test_lowercase_nests_in_what_an_earlier_edit_wrote(row):
    record = row("a/1", "Go.", ("echo", "", " Stay here."), ("lowercase", "Stay", "stay"))
    shown = without_colour(passages(Pair.from_record(record)))
    assert (shown["Gold"], shown["Hypothesis"]) == ("Go.", "Go. [echo: [lowercase: stay] here.]")


def test_a_step_shows_the_text_as_the_edits_before_it_left_it(small):
    assert without_colour(step_passages(open_pairs(small).pair(0), 3)) == {
        "Before": "It [negate: melts] in the sun. Ice is hot.",
        "After": "It [negate: does not melt] in the sun. Ice is hot.",
    }


def test_a_step_in_a_long_text_shows_where_it_cut(row):
    record = row("a/1", "far " * 200 + "cold" + " far" * 200, ("antonym", "cold", "hot"))
    after = without_colour(step_passages(Pair.from_record(record), 1))["After"]
    assert after.startswith("… far") and after.endswith("far …")
    assert "[antonym: hot]" in after and len(after) < 400


def test_a_table_gets_a_word_diff():
    shown = without_colour(passages(Pair(id="1", explanation="a red cat", hypothesis="a cat, too")))
    assert shown == {"Gold": "a [-red-] cat", "Hypothesis": "a cat{+, too+}"}


def test_a_merged_diff_keeps_its_words_apart():
    assert (
        marked_text(merged_diff("a red cat sat", "a cat ran")).plain
        == "a [-red-] cat [-sat-]{+ran+}"
    )
    assert marked_text(merged_diff("so it is", "it is")).plain == "[-so-] it is"


def test_a_prediction_is_compared_with_the_hypothesis():
    pair = Pair(id="1", explanation="gold", hypothesis="it is is so", prediction="it is so")
    shown = without_colour(passages(pair))
    assert shown["Gold"] == "gold" and shown["Prediction"] == "it is so"
    assert "[-is-]" in shown["Hypothesis"]


def test_changes_are_named_where_they_took_and_where_they_wrote(refined):
    pair = open_pairs(refined()).pair(0)
    assert without_colour(passages(pair)) == {
        "Hypothesis": "[needless: Sure!] [capital: ice] is light. "
        "[repeat: Ice is light.] It floats",
        "Prediction": "[capital: Ice] is light. It floats[stop: .]",
    }
    assert without_colour(step_passages(pair, 3))["Before"].startswith("[needless: Sure!] ice")


def test_a_change_around_an_earlier_one_is_marked_on_each_side():
    changes = [Edit("words", 2, 4, "b ", ""), Edit("orphan", 0, 4, "a c ", "")]
    shown = passages(Pair(id="1", hypothesis="a b c d", prediction="d", changes=changes))
    assert without_colour(shown)["Hypothesis"] == "[orphan: a] [words: b] [orphan: c] d"


def test_a_whole_rewrite_has_the_word_diff_inside():
    changes = [Edit("rewrite", 0, 9, "a red cat", "a cat")]
    shown = passages(Pair(id="1", hypothesis="a red cat", prediction="a cat", changes=changes))
    assert without_colour(shown)["Hypothesis"] == "[rewrite: a [-red-] cat]"


@given(st.text("ab \n", min_size=12), st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12))))
def test_overlapping_marks_lose_no_text_and_no_name(text, ends):
    marks = [Span(str(number), min(pair), max(pair)) for number, pair in enumerate(ends[:8])]
    pieces = nest(text, marks)
    assert bare(pieces) == text
    assert names(pieces) == {mark.operation for mark in marks}


def test_every_demo_pair_is_shown_whole_with_each_operation_named(demo_corpus):
    for _, table in open_pairs(demo_corpus).scan(PairFilter()):
        for pair in map(Pair.from_record, table.to_pylist()):
            shown = passages(pair)
            assert bare(shown["Gold"]) == pair.explanation
            assert bare(shown["Hypothesis"]) == pair.hypothesis
            assert names(shown["Hypothesis"]) == set(pair.operations)
