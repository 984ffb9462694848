"""The data set card. Its header tells `datasets` which files make up each split."""

import re

import yaml

from corpora.rows import SPLITS
from mixexpl.storage.manifest import DATA, Manifest


def card(manifest: Manifest) -> str:
    splits = [split for split in SPLITS if any(shard.split == split for shard in manifest.shards)]
    files = [{"split": split, "path": f"{DATA}/{split}-*.parquet"} for split in splits]
    header = {
        "pretty_name": "MIXEXPL",
        "tags": ["explanations", "synthetic"],
        "configs": [{"config_name": "default", "data_files": files}],
    }
    settings = manifest.settings
    sources = [
        [name, source["credit"], source["licence"], *(manifest.count(name, s) for s in SPLITS)]
        for name, source in settings["sources"].items()
    ]
    operations = sorted({name for tally in manifest.corpora.values() for name in tally.operations})
    uses = [
        [name, sum(t.operations[name] for t in manifest.corpora.values())] for name in operations
    ]
    skips = [
        [name, reason, count]
        for name, tally in manifest.corpora.items()
        for reason, count in sorted(tally.skipped.items())
    ]
    return f"""---
{yaml.safe_dump(header, sort_keys=False)}---

# MIXEXPL

{manifest.rows:,} pairs of a gold `explanation` and a `hypothesis`, which is the same text damaged
on purpose, after Li et al. 2023, *Explanation Regeneration via Information Bottleneck*. Hypotheses
are synthetic and often false. `task_input` and `task_output` hold the sample being explained,
`edits` turns the gold into the hypothesis, and `noise_spans` marks what the edits wrote.

Built by mixexpl {settings["mixexpl"]} with seed {settings["seed"]}. `manifest.json` has the recipe,
the models and the checksums.

## Sources

Each source keeps its own licence, and its texts their authors' credit.

{_table(["Corpus", "Credit", "Licence", *SPLITS], sources)}

## Operations

{_table(["Operation", "Pairs"], uses)}

## Source rows left out

{_table(["Corpus", "Reason", "Rows"], skips) if skips else "None."}
"""


def _table(header: list[str], rows: list[list]) -> str:
    lines = [header, ["---"] * len(header), *([_cell(value) for value in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(value: object) -> str:
    return re.sub(r"[\\|<>\[\]*`&]", r"\\\g<0>", " ".join(str(value).split()))
