"""A colour for each operation: mid tones, which read on dark and on light grounds."""

from zlib import crc32

from mixexpl.inspecting.marking import ADDED, REMOVED

NEUTRAL = "#6f93c4"

_COLOURS = {
    "repeat-ngram": "#c9a100",
    "repeat-sentence": "#e08a2e",
    "antonym": "#e86fb5",
    "replace-sentence": "#b381f0",
    "negate": "#f2625f",
    "shuffle": "#8c9bb5",
    "retrieve": "#4a9ff5",
    "infill": "#3cb371",
    "echo": "#22b0c4",
    "loop": "#c28f6b",
    "cut-off": "#ef7f8c",
    "ramble": "#8fb032",
    "announcement": "#7d8ff0",
    "opener": "#d97a4f",
    "closing-summary": "#c77fc9",
    "sign-off": "#a39a5c",
    "lowercase": "#7fa8a0",
    # A refiner's changes.
    "needless": "#f2625f",
    "optional": "#e08a2e",
    "repeat": "#c9a100",
    "words": "#e86fb5",
    "orphan": "#b381f0",
    "rewrite": "#4a9ff5",
    **dict.fromkeys(("spacing", "stop", "number", "capital"), "#3cb371"),
    ADDED: "#3cb371",
    REMOVED: "#f2625f",
}
_SPARE = ("#d078d8", "#2fb39b", "#8791f5", "#d9925a", "#a9a845")


def colour(operation: str) -> str:
    """The same colour in every view and run, for a user's own operation too."""
    return _COLOURS.get(operation) or _SPARE[crc32(operation.encode()) % len(_SPARE)]
