"""How candidates are asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from mixexpl.errors import SettingsError

TOP_P = 0.9
#: The paper's number for its filter: of each of two templates, one greedy and three sampled.
FILTERED_CANDIDATES = 8
MAX_CANDIDATES = 100
MAX_CONCURRENCY = 256


@dataclass(frozen=True, kw_only=True)
class Prompting:
    #: A Hugging Face model's name or folder, or a model's name at `endpoint`.
    prompter: str
    #: Each is "because", "why", or a text with fields such as {question}.
    templates: Sequence[str] = ("because", "why")
    #: For each row. Candidate k uses template k, in turn, and the first of each template is greedy.
    candidates: int = 1
    #: A table or a name, whose first `shots` explained samples come before each prompt.
    examples: str | Path | None = None
    shots: int = 8
    max_tokens: int = 64
    seed: int = 0
    #: None means: at an endpoint, or if the model has a chat template.
    chat: bool | None = None
    #: The base address of an OpenAI-compatible server.
    endpoint: str | None = None
    key_variable: str = "OPENAI_API_KEY"
    concurrency: int = 4
    retries: int = 5

    def __post_init__(self) -> None:
        ranges = {
            "candidates": (1, MAX_CANDIDATES),
            "shots": (1, 1_000),
            "max_tokens": (1, 100_000),
            "concurrency": (1, MAX_CONCURRENCY),
            "retries": (0, 100),
        }
        for name, (low, high) in ranges.items():
            if not low <= (value := getattr(self, name)) <= high:
                option = name.replace("_", "-")
                raise SettingsError(f"--{option} must be from {low} to {high:,}, not {value}.")
        if "://" in self.prompter:
            raise SettingsError("Give the address with --endpoint, and its model with --prompter.")
        if self.endpoint is not None and not _is_plain_address(self.endpoint):
            raise SettingsError(
                "--endpoint must look like http://localhost:8000/v1, with no password or query. "
                f"A key goes in the environment variable {self.key_variable}."
            )


def _is_plain_address(address: str) -> bool:
    try:
        url = urlsplit(address)
        is_whole = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
    return is_whole and address.isprintable() and not (url.query or "@" in url.netloc)
