"""Training and running each system, in the work folder."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks.tables import rows
from benchmarks.tables.work import Work
from corpora.samples import read_samples

#: The backbone of the ablations and of Supervised too.
LANGUAGE_MODEL = "distilbert/distilgpt2"
TEST = {"ecqa": "eib:prompt_ecqa_test", "esnli": "eib:candidates_esnli_test"}
SUPERVISED_EPOCHS = {"ecqa": "2", "esnli": "1"}
ABLATION_STEPS = "400"
ABLATIONS = {
    "full": ("--preset", "paper"),
    "no-preservation": ("--no-preservation",),
    "no-bottleneck": ("--no-bottleneck",),
}


def sampled(work: Work, name: str, source: str, size: int | None) -> Path:
    return work.table(name, lambda: rows.columns(read_samples(source), size))


def prompting(work: Work, task: str, size: int) -> Path:
    return sampled(work, f"{task}-prompting", TEST[task], size)


def filtered(work: Work, task: str, size: int, folder: Path) -> Path:
    """The authors published their filter's choices for ECQA. For e-SNLI, ours chooses."""
    if task == "ecqa":
        return sampled(work, "ecqa-filter", "eib:prompt_filter_ecqa_test", size)

    def choose() -> rows.Columns:
        from models.filter.ranking import Filter

        found = read_samples(TEST[task])
        chosen = rows.chosen(len(found), size)
        samples = [found.samples[row].text for row in chosen]
        best = Filter(folder).best(samples, [found.candidates[row] for row in chosen])
        return rows.columns(found, size) | {"hypothesis": best}

    return work.table("esnli-filter", choose)


def bottlesum(work: Work, task: str, size: int) -> Path:
    """It shortens Prompting's hypotheses, as in the paper."""
    file = sampled(work, f"{task}-prompting-few", TEST[task], size)
    return work.refined(f"{task}-bottlesum", "bottlesum", file, language_model=LANGUAGE_MODEL)


def supervised(work: Work, task: str, file: Path) -> Path:
    if task == "ecqa":
        train = work.table("ecqa-train", rows.ecqa_training)
    else:
        train = sampled(work, "esnli-train", "eib:candidates_esnli_train", None)
    test = sampled(work, f"{task}-test", TEST[task], None)
    options = "--data", train, "--exclude", test, "--epochs", SUPERVISED_EPOCHS[task]
    model = work.trained(f"supervised-{task}", "supervised", *options)
    return work.refined(f"{task}-supervised", model, file)


def ablations(work: Work, pairs: Sequence[Path]) -> dict[str, Path]:
    """Three of the paper's generators, trained on the same batches for the same number of steps."""
    options = [part for folder in pairs for part in ("--data", folder)]
    options += ["--exclude", "eib:mixexpl_dev", "--exclude", "eib:mixexpl_test"]
    options += ["--backbone", LANGUAGE_MODEL, "--max-steps", ABLATION_STEPS]
    return {
        name: work.trained(f"ablation-{name}", "eib", *options, *flags)
        for name, flags in ABLATIONS.items()
    }
