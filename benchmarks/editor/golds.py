"""Write each distinct gold of the authors' test set as its own hypothesis.

Usage: python benchmarks/editor/golds.py OUT.jsonl
"""

import sys
from pathlib import Path

from corpora.pairs import read_pairs
from corpora.published.eib_release import locate
from corpora.tables import write_table

pairs = read_pairs(locate("eib:mixexpl_test"))
golds = pairs.require("explanation")
rows = {gold: row for row, gold in enumerate(golds)}.values()
fields = {"corpus": "corpus", "task_input": "task_input", "task_output": "task_output"}
fields |= {"hypothesis": "explanation", "reference": "explanation"}
columns = {name: [pairs.require(field)[row] for row in rows] for name, field in fields.items()}
write_table(columns, Path(sys.argv[1]))
