"""LLMLingua-2 and LexRank, and the answers that they shorten. It runs in the peers' environment.

python -m benchmarks.editor.peers llmlingua|lexrank SHARE OUT
"""

import json
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

_VOCABULARY = "distilbert/distilgpt2"
Shorten = Callable[[dict[str, Any], float], str]


def answers_file() -> Path:
    return Path(os.environ["MIXEXPL_DATA_DIR"], "answers", "test.jsonl")


def answers() -> list[dict[str, Any]]:
    return [json.loads(line) for line in answers_file().read_bytes().splitlines()]


def llmlingua() -> Shorten:
    """Its multilingual BERT, keeping line breaks and stops as its README does."""
    from llmlingua import PromptCompressor
    from transformers import AutoTokenizer

    # It counts tokens with one of OpenAI's vocabularies. GPT-2's is on the Hub.
    with patch("tiktoken.encoding_for_model", lambda _: AutoTokenizer.from_pretrained(_VOCABULARY)):
        name = "microsoft/llmlingua-2-bert-base-multilingual-cased-meetingbank"
        model = PromptCompressor(name, use_llmlingua2=True, device_map="cpu")

    def shorten(row: dict[str, Any], share: float) -> str:
        done = model.compress_prompt(row["hypothesis"], rate=share, force_tokens=["\n", "?", "."])
        return done["compressed_prompt"]

    return shorten


def lexrank() -> Shorten:
    """It ranks the labelled units, and keeps as many of the best as come nearest the share."""
    from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
    from sumy.summarizers.lex_rank import LexRankSummarizer

    words = SimpleNamespace(to_words=re.compile(r"\w+").findall)

    def shorten(row: dict[str, Any], share: float) -> str:
        texts = [row["hypothesis"][unit["start"] : unit["end"]] for unit in row["units"]]
        document = ObjectDocumentModel([Paragraph([Sentence(text, words) for text in texts])])
        wanted = share * len(words.to_words(row["hypothesis"]))
        summaries = (LexRankSummarizer()(document, count + 1) for count in range(len(texts)))
        joined = ("\n".join(map(str, summary)) for summary in summaries)
        return min(joined, key=lambda text: abs(len(words.to_words(text)) - wanted))

    return shorten


if __name__ == "__main__":
    name, share, out = sys.argv[1:]
    shorten = {"llmlingua": llmlingua, "lexrank": lexrank}[name]()
    rows = (row | {"prediction": shorten(row, float(share))} for row in answers())
    Path(out).write_text("".join(json.dumps(row) + "\n" for row in rows))
