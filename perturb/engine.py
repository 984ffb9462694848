"""The engine: it plans each text's operations, runs them in batches, and checks each edit."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from random import Random

from perturb.donors import Donors, Item
from perturb.draft import Draft
from perturb.errors import PerturbError
from perturb.layout import layout_of
from perturb.mix import Mix
from perturb.operation import Operation, Proposal
from perturb.promises import broken_promise
from perturb.registry import OPERATIONS, in_running_order, resolve
from perturb.structure import keeps_structure
from perturb.text.edits import Edit, Skip, Span
from perturb.text.units import MAX_CHARACTERS


@dataclass(frozen=True, kw_only=True)
class Result:
    """A damaged text. If no operation applied, it is the gold text and `edits` is empty."""

    text: str
    #: The operations that changed the text, in order.
    operations: list[str]
    edits: list[Edit]
    noise_spans: list[Span]
    #: Why each operation that was tried and left no edit didn't apply.
    skipped: dict[str, str]


class Perturber:
    """Damages texts.

    Given a list of operations, it tries each of them once. Given a `Mix`, it draws them for each
    text, and draws another for each that doesn't apply. The default is the `rules` recipe's mix.
    """

    def __init__(
        self, operations: Mix | Sequence[str | Operation] | None = None, *, seed: int = 0
    ) -> None:
        mix = Mix() if operations is None else operations
        self._seed = seed
        self._mix = mix if isinstance(mix, Mix) else None
        if isinstance(mix, Mix):
            weighted = [(resolve(name), weight) for name, weight in mix.weights.items() if weight]
        else:
            weighted = [(resolve(name), 1.0) for name in ([mix] if isinstance(mix, str) else mix)]
        self._weights = {operation.name: weight for operation, weight in weighted}
        if not weighted or len(self._weights) < len(weighted):
            raise PerturbError("Give at least one operation, and none of them twice.")
        self._operations = in_running_order(operation for operation, _ in weighted)

    def __call__(self, text: str | Item) -> Result:
        return self.many([text])[0]

    def many(self, texts: Iterable[str | Item]) -> list[Result]:
        """Damage texts together. Each may borrow sentences from the others."""
        return next(self.variants(texts))

    def variants(self, texts: Iterable[str | Item]) -> Iterator[list[Result]]:
        """Like `many`, again and again, with fresh draws each time."""
        if isinstance(texts, str) or hasattr(texts, "columns") or hasattr(texts, "column_names"):
            raise PerturbError(f"Give a list or one column of texts, not a {type(texts).__name__}.")
        items = [text if isinstance(text, Item) else Item(_text(text)) for text in texts]
        for item in items:
            _check(item.text)
        layouts = [layout_of(item.text) for item in items]
        donors = Donors(items, layouts)
        golds = [Draft.of(*gold, donors) for gold in zip(items, layouts, strict=True)]
        for variant in count():
            jobs = [self._job(gold, variant) for gold in golds]
            self._run(jobs)
            yield [job.result() for job in jobs]

    def _job(self, gold: Draft, variant: int) -> "_Job":
        rng = Random(f"{self._seed}/{gold.item.id or gold.text}#{variant}")
        return _Job(gold, rng, self._operations, self._weights, self._mix)

    def _run(self, jobs: list["_Job"]) -> None:
        """Run the earliest operation that any job waits for, so that late ones get full batches."""
        while jobs := [job for job in jobs if job.waiting_for is not None]:
            rank = min(job.plan[len(job.drafts) - 1] for job in jobs)
            batch = [job for job in jobs if job.waiting_for == rank]
            proposals = self._operations[rank].propose_batch(
                [job.drafts[-1] for job in batch], [job.rng for job in batch]
            )
            for job, proposal in zip(batch, proposals, strict=True):
                job.take(proposal)


def _text(cell: object) -> str:
    """A missing value of a frame's column is an empty text."""
    if isinstance(cell, str):
        return cell
    if str(cell) not in ("None", "nan", "<NA>"):
        raise PerturbError(f"Each item must be a text, and one is {cell!r:.60}.")
    return ""


def _check(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise PerturbError(f"A text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise PerturbError(f"A text isn't valid Unicode at offset {error.start}.") from error


def _objection(name: str, edits: list[Edit], old: Draft, new: Draft) -> str | None:
    """Why an operation's edits can't stand. A user's own may do as it likes with markup."""
    if new.text == old.text:
        return "no-change"
    if name in OPERATIONS and not keeps_structure(
        name, edits, old.text, old.structure, new.structure
    ):
        return "breaks-markup"
    return broken_promise(new.item.text, new.edits)


class _Job:
    """One text's plan, as ranks in the running order, and its draft after each step so far."""

    def __init__(
        self,
        gold: Draft,
        rng: Random,
        operations: list[Operation],
        weights: dict[str, float],
        mix: Mix | None,
    ) -> None:
        self.rng = rng
        self.drafts = [gold]
        self.plan: list[int] = []
        self._operations = operations
        self._weights = weights
        self._mix = mix
        self._skipped: dict[str, str] = {}
        if not gold.sentences:
            reason = "no-prose" if gold.text.strip() else "empty-text"
            self._skipped = {operation.name: reason for operation in operations}
        elif mix:
            for _ in range(rng.choices(list(mix.counts), list(mix.counts.values()))[0]):
                self._draw()
        else:
            self.plan = list(range(len(operations)))

    @property
    def waiting_for(self) -> int | None:
        done = len(self.drafts) - 1
        return self.plan[done] if done < len(self.plan) else None

    def take(self, proposal: Proposal) -> None:
        step = len(self.drafts) - 1
        name = self._operations[self.plan[step]].name
        if isinstance(proposal, Skip):
            reason: str | None = proposal.reason or "no-reason-given"
        elif isinstance(proposal, list):
            draft = self.drafts[-1].after(name, proposal)
            reason = _objection(name, proposal, self.drafts[-1], draft)
        else:
            raise PerturbError(f"{name} must return a list of edits or a Skip, not {proposal!r}.")
        if reason is None:
            self.drafts.append(draft)
        else:
            self._skipped[name] = reason
            del self.plan[step]
            self._draw()

    def _draw(self) -> None:
        """Add an operation to the plan, and take back the steps that must now follow it."""
        if self._mix is None:
            return
        planned = [] if self._mix.repeat_families else self.plan
        taken = {self._operations[rank].family for rank in planned}
        choices = {
            rank: self._weights[operation.name]
            for rank, operation in enumerate(self._operations)
            if operation.name not in self._skipped and operation.family not in taken
        }
        if choices:
            [drawn] = self.rng.choices(list(choices), list(choices.values()))
            step = sum(rank <= drawn for rank in self.plan)
            self.plan.insert(step, drawn)
            del self.drafts[step + 1 :]

    def result(self) -> Result:
        draft = self.drafts[-1]
        applied = [self._operations[rank].name for rank in self.plan]
        return Result(
            text=draft.text,
            operations=applied,
            edits=list(draft.edits),
            noise_spans=draft.spans,
            skipped={name: why for name, why in self._skipped.items() if name not in applied},
        )
