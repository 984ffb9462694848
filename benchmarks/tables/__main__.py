"""Redo the EIB paper's Tables 4 and 5, and print them in Markdown.

    python -m benchmarks.tables --eib DIR --filter DIR --pairs DIR... [--work DIR]

Each finished step stays in the work folder, so the same command resumes. To redo a step, remove
its file and those made from it.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from benchmarks.tables import markdown, systems
from benchmarks.tables.paper import PAPER
from benchmarks.tables.scoring import Contest, KeptBertScores
from benchmarks.tables.work import Work
from corpora.pairs import read_pairs
from models.common.memory import keep_freed_memory
from models.metrics.text.baselines import first_sentence

TASKS = {"ecqa": "ECQA", "esnli": "e-SNLI"}
FIRST_SENTENCE = "Prompting-Filter's first sentence"
GAINS = (
    ("Prompting-Filter", "Prompting"),
    ("Prompting-EIB", "Prompting"),
    ("Prompting-Filter-EIB", "Prompting-Filter"),
    ("Prompting-Filter-EIB", FIRST_SENTENCE),
)


def predictions(path: Path) -> list[str]:
    return read_pairs(path).require("prediction")


def table_4(work: Work, call: argparse.Namespace, bertscores: KeptBertScores) -> Iterator[str]:
    gains = {}
    for task, title in TASKS.items():
        prompted = systems.prompting(work, task, call.rows)
        filtered = systems.filtered(work, task, call.rows, call.filter)
        rows, chosen = read_pairs(prompted), read_pairs(filtered).require("hypothesis")
        texts = {
            "Supervised": predictions(systems.supervised(work, task, prompted)),
            "Prompting": rows.require("hypothesis"),
            "Prompting-Filter": chosen,
            "Prompting-EIB": predictions(work.refined(f"{task}-prompting-eib", call.eib, prompted)),
            "Prompting-Filter-EIB": predictions(
                work.refined(f"{task}-filter-eib", call.eib, filtered)
            ),
            FIRST_SENTENCE: [first_sentence(text) for text in chosen],
            "Repeat the sample": rows.samples(),
        }
        contest = Contest(rows, texts, bertscores)
        yield markdown.scores_table(title, contest, PAPER[task])

        few = read_pairs(systems.bottlesum(work, task, call.bottlesum_rows))
        others = {name: texts[name][: len(few)] for name in ("Prompting", "Prompting-EIB")}
        small = Contest(few, {"BottleSum": few.require("prediction"), **others}, bertscores)
        yield markdown.scores_table(title, small, {"BottleSum": PAPER[task]["BottleSum"]})

        pairs = [(contest, *pair) for pair in GAINS] + [(small, "BottleSum", "Prompting")]
        for among, system, against in pairs:
            cells = gains.setdefault(f"{system} over {against}", [])
            cells += markdown.gain_cells(among, system, against, PAPER[task])
    header = [cell for title in TASKS.values() for cell in (title, "p", "Paper")]
    yield markdown.table(["Gain in BERTScore", *header], ([n, *c] for n, c in gains.items()))


def table_5(work: Work, call: argparse.Namespace, bertscores: KeptBertScores) -> Iterator[str]:
    models = systems.ablations(work, call.pairs)

    def contest(name: str, file: Path, scorer: KeptBertScores | None) -> Contest:
        rows = read_pairs(file)
        texts = {n: predictions(work.refined(f"{name}-{n}", m, file)) for n, m in models.items()}
        return Contest(rows, texts | {"Copy the hypothesis": rows.require("hypothesis")}, scorer)

    ecqa = contest("ecqa", systems.filtered(work, "ecqa", call.rows, call.filter), bertscores)
    yield markdown.scores_table("ECQA", ecqa, PAPER["ablations"])

    file = systems.sampled(work, "mixexpl", "eib:mixexpl_test", None)
    mixexpl, rows = contest("mixexpl", file, None), []
    for system in ecqa.systems:
        report = mixexpl.scores(system, against="full")
        on_ecqa = markdown.gain_cells(ecqa, system, "full", PAPER["ablations"])
        gains = [*on_ecqa, markdown.gain(report, "bleu4_uncased")]
        cells = [""] * len(gains) if system == "full" else gains
        rows.append([system, *cells[:-1], markdown.figure(report, "bleu4_uncased"), cells[-1]])
    in_domain = f"MIXEXPL, {len(mixexpl.rows)} rows: BLEU-4 uncased"
    yield markdown.table(
        ["", "ECQA: BERTScore less full", "p", "Paper", in_domain, "Less full"], rows
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--eib", type=Path, required=True, help="a trained EIB model")
    parser.add_argument("--filter", type=Path, required=True, help="a trained filter")
    parser.add_argument(
        "--pairs", type=Path, nargs="+", required=True, help="the ablations' corpora"
    )
    parser.add_argument("--work", type=Path, default=Path("paper-tables"))
    parser.add_argument("--rows", type=int, default=400, help="of ECQA, and of e-SNLI")
    parser.add_argument("--bottlesum-rows", type=int, default=20, help="the first of those")
    call = parser.parse_args()
    if not 0 < call.bottlesum_rows <= call.rows:
        parser.error("--bottlesum-rows must be from 1 to --rows")
    folders = call.eib, call.filter, *call.pairs
    for folder in folders:
        if not folder.is_dir():
            parser.error(f"there is no folder {folder}")

    work = Work(call.work)
    settings = {name: size for name, size in vars(call).items() if name.endswith("rows")}
    settings["folders"] = [str(folder.resolve()) for folder in folders]
    if (kept := work.json("settings", lambda: settings)) != settings:
        parser.error(f"{call.work} was made with {kept}; name another folder with --work")
    keep_freed_memory()
    bertscores = KeptBertScores(call.work / "bertscores.json")
    for make in (table_4, table_5):
        for table in make(work, call, bertscores):
            print(table, flush=True)


if __name__ == "__main__":
    main()
