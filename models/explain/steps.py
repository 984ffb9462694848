"""The three steps. Each adds its results to the journal as it goes, and skips what is there."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from corpora.samples import Samples
from corpora.task_text import Sample
from mixexpl.terminal import progress_bars, say
from models.explain.journal import Journal
from models.explain.prompts import Reply, Request
from models.explain.settings import Prompting
from models.refined import with_changes
from models.refiner_names import find_refiner
from perturb.text.identity import digest

#: A longer prompt, with its examples, is not sent.
MAX_PROMPT_CHARACTERS = 200_000
_FILTERED_AT_ONCE = 32
_REFINED_AT_ONCE = 512


def fingerprint(model: str | Path) -> str:
    """What tells a model from another: its name, or the sizes and times of its folder's files."""
    files = sorted(path for path in Path(model).glob("*") if path.is_file())
    states = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return digest(states or [str(model)])


def prompt(
    rows: Samples,
    requests: list[list[Request]],
    prompting: Prompting,
    journal: Journal,
    progress: bool,
) -> list[list[Reply]]:
    """Each row's candidates. Equal requests are made once, and one that is too long never."""
    places = {
        request: rows.table.where(row)
        for row, asked in enumerate(requests)
        for request in asked
        if len(request.plain()) <= MAX_PROMPT_CHARACTERS
    }
    finished = sum(request.key in journal.done for request in places)
    tell = say if progress else lambda _: None
    if finished:
        tell(f"Resuming after {finished:,} of {len(places):,} requests.")
    with progress_bars(show=progress) as bars:
        bar = bars.add_task("Prompting", total=len(places), completed=finished)

        def keep(replies: Mapping[str, str]) -> None:
            journal.add(replies)
            bars.advance(bar, len(replies))

        def keep_one(request: Request, reply: Reply) -> None:
            journal.add({request.key: reply.text, f"cut off {request.key}": reply.is_cut_off})
            bars.advance(bar)

        if finished < len(places) and prompting.endpoint:
            from models.explain.endpoint import ask_endpoint

            ask_endpoint(places, journal.done, prompting, keep_one, tell)
        elif finished < len(places):
            from models.explain.local import ask_local

            ask_local(places, journal.done, prompting, keep)
    done = journal.done
    return [
        [Reply(done[r.key], done.get(f"cut off {r.key}", False)) for r in asked if r.key in done]
        for asked in requests
    ]


def choose(
    samples: list[Sample],
    candidates: list[list[str]],
    folder: str | Path,
    journal: Journal,
    progress: bool,
) -> list[str]:
    from models.filter.ranking import Filter

    model = Filter(folder)
    rows = [(sample.text, texts) for sample, texts in zip(samples, candidates, strict=True)]
    return _in_chunks("Filtering", folder, model.best, rows, _FILTERED_AT_ONCE, journal, progress)


def refine(
    samples: list[Sample],
    hypotheses: list[str],
    refiner: str | Path,
    journal: Journal,
    progress: bool,
) -> list[dict[str, Any]]:
    """Each row's `Refined`, in plain values."""
    from models.refining import load_refiner

    model = load_refiner(refiner)

    def many(*columns: Sequence[str]) -> list[dict[str, Any]]:
        results = zip(columns[0], model.many(*columns), strict=True)
        return [asdict(with_changes(*pair)) for pair in results]

    rows = [(h, s.task_input, s.task_output) for h, s in zip(hypotheses, samples, strict=True)]
    _, folder = find_refiner(refiner)
    return _in_chunks("Refining rows", folder, many, rows, _REFINED_AT_ONCE, journal, progress)


def _in_chunks(
    title: str,
    model: str | Path,
    work: Callable[..., Sequence[Any]],
    rows: Sequence[tuple[Any, ...]],
    size: int,
    journal: Journal,
    progress: bool,
) -> list[Any]:
    """`work(*columns)` on each chunk, filed under its rows and model, so no other can be reused."""
    results, identity = [], fingerprint(model)
    with progress_bars(show=progress) as bars:
        bar = bars.add_task(title, total=len(rows))
        for start in range(0, len(rows), size):
            chunk = rows[start : start + size]
            if (key := digest([title, identity, chunk])) not in journal.done:
                journal.add({key: work(*zip(*chunk, strict=True))})
            results += journal.done[key]
            bars.advance(bar, len(chunk))
    return results
