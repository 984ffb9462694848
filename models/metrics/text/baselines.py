"""Systems with no model, which a refiner must beat to be worth its cost."""

from collections.abc import Sequence

from perturb.text.units import split


def baseline_predictions(
    hypotheses: Sequence[str] | None, samples: Sequence[str] | None
) -> dict[str, Sequence[str]]:
    """The output of each baseline that the columns allow, by name."""
    systems: dict[str, Sequence[str]] = {}
    if hypotheses is not None:
        systems["copy"] = hypotheses
        systems["copy_without_repeats"] = [without_repeats(text) for text in hypotheses]
        systems["first_sentence"] = [first_sentence(text) for text in hypotheses]
    if samples is not None:
        systems["repeat_sample"] = samples
    return systems


def without_repeats(text: str) -> str:
    """The text with each sentence only the first time, whatever its case and spacing."""
    sentences = [text[unit.lead : unit.end] for unit in split(text)]
    kept: dict[str, str] = {}
    for sentence in sentences:
        kept.setdefault(" ".join(sentence.lower().split()), sentence)
    return text if len(kept) == len(sentences) else " ".join(kept.values())


def first_sentence(text: str) -> str:
    """The first sentence, with a capital."""
    text = next((text[unit.lead : unit.end] for unit in split(text)), "")
    return text[:1].upper() + text[1:]
