"""Telling English from other languages."""

# How much likelier, in nats, another language must be. Names alone are weak evidence.
_MARGIN = 4.0
_MARGIN_FOR_NAMES = 14.0


def is_foreign(text: str, *, only_names: bool = False) -> bool:
    """Whether another language is clearly likelier than English."""
    import py3langid

    # The model has seen little text in capitals, and needs no more than a few sentences.
    opening = text[:600]
    scores = dict(py3langid.rank(opening.lower() if opening.isupper() else opening))
    return max(scores.values()) - scores["en"] >= (_MARGIN_FOR_NAMES if only_names else _MARGIN)
