"""From sources and a recipe to a finished corpus."""

import json
from collections.abc import Sequence
from contextlib import closing, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, Unpack

from corpora.rows import SPLITS, SourceCorpus, file_sha256
from corpora.tables.source import HowToRead, Places, as_sources
from corpora.user_source import Columns, read_user_source
from mixexpl import __version__
from mixexpl.arguments import several
from mixexpl.building import folder
from mixexpl.building.cluster import Cluster, connect
from mixexpl.building.fingerprints import model_fingerprints
from mixexpl.building.selection import Limits, select
from mixexpl.building.shards import ShardTask, plan_shards
from mixexpl.building.sources import distinct, published_sources, with_distinct_names
from mixexpl.building.workers import default_workers, run_shards
from mixexpl.errors import SettingsError
from mixexpl.recipe import Recipe, load_recipe
from mixexpl.storage.manifest import DEFAULT_FOLDER, Manifest
from mixexpl.terminal import progress_bars
from perturb.english import parsing
from perturb.runtime.device import Device, choose_device
from perturb.text.identity import digest

#: The EIB authors' sizes, for each of the six corpora.
DEFAULT_LIMITS = {"train": 1_500, "validation": 200, "test": 200}
MAX_VARIANTS = 1_000


def build(
    out: str | Path = DEFAULT_FOLDER,
    *,
    demo: bool = False,
    data_dir: str | Path | None = None,
    corpora: Sequence[str] = (),
    inputs: Places = (),
    columns: Columns | None = None,
    recipe: str | Path | Recipe = "paper",
    operations: Sequence[str] = (),
    limit: int | Literal["all"] | None = None,
    variants: int = 1,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
    **how: Unpack[HowToRead],
) -> Manifest:
    """Build a corpus in `out`, or finish the same build that was interrupted there.

    The arguments are the options of `mixexpl build`.
    """
    tables = as_sources(inputs, **how)
    _check_numbers(limit, variants, workers)
    if scheduler is not None and workers is not None:
        raise SettingsError("Give --workers or --scheduler, not both.")
    recipe = load_recipe(recipe)
    recipe = recipe.narrowed(several(operations)) if operations else recipe
    recipe.mix()  # Refuse an unknown operation before any download.
    with nullcontext() if scheduler is None else connect(scheduler) as cluster:
        published = published_sources(
            several(corpora),
            demo=demo,
            data_dir=Path(data_dir) if data_dir else None,
            has_inputs=bool(tables),
            progress=progress,
        )
        own = (read_user_source(source, columns=columns or Columns()) for source in tables)
        sources = with_distinct_names([*published, *own])
        limits = {
            source.name: _limits(limit, is_published=number < len(published))
            for number, source in enumerate(sources)
        }
        groups, tallies = select(sources, limits)

        out = Path(out).absolute()
        with folder.claimed(out) as scratch:
            device = _device(recipe, cluster)
            settings = _settings(recipe, sources, limits, device, seed=seed, variants=variants)
            plan = Manifest(settings=settings, corpora=tallies)
            site = folder.start(out, plan, overwrite=overwrite)
            if isinstance(site, Manifest):
                return site
            tasks = plan_shards(
                groups, site, recipe.anchored(), scratch=scratch, seed=seed, variants=variants
            )
            _run(tasks, cluster, workers, device, progress=progress)
            return folder.finish(out, site)


def _device(recipe: Recipe, cluster: Cluster | None) -> Device | None:
    """Where the recipe's models will run, if it has any."""
    if cluster:
        return cluster.device(neural=bool(recipe.models))
    return choose_device() if recipe.models else None


def _check_numbers(limit: int | str | None, variants: int, workers: int | None) -> None:
    if limit not in (None, "all") and not (isinstance(limit, int) and limit >= 1):
        raise SettingsError(f"--limit must be at least 1, not {limit!r}.")
    if not 1 <= variants <= MAX_VARIANTS:
        raise SettingsError(f"--variants must be from 1 to {MAX_VARIANTS:,}, not {variants}.")
    if workers is not None and workers < 1:
        raise SettingsError(f"--workers must be at least 1, not {workers}.")


def _limits(limit: int | str | None, *, is_published: bool) -> Limits:
    if isinstance(limit, int):
        return dict.fromkeys(SPLITS, limit)
    return DEFAULT_LIMITS if is_published and limit is None else {}


def _settings(
    recipe: Recipe,
    sources: list[SourceCorpus],
    limits: dict[str, Limits],
    device: Device | None,
    *,
    seed: int,
    variants: int,
) -> dict[str, Any]:
    """All that decides the rows, as it reads back from JSON. Fetches the models on first use."""
    parsing.locate()
    models = {parsing.MODEL: parsing.VERSION} | _without_folders(model_fingerprints(recipe))
    files = [Path(name.rpartition(":")[0]) for name in recipe.operations if ".py:" in name]
    settings = {
        "mixexpl": __version__,
        "recipe": recipe.model_dump()
        | {"operations": _without_folders(recipe.operations)}
        | {key: _without_folder(getattr(recipe, key)) for key in ("retriever", "infiller")},
        "seed": seed,
        "variants": variants,
        "limits": limits,
        "sources": {
            source.name: {
                "credit": source.credit,
                "licence": source.licence,
                "files": source.fingerprints,
                "rows_sha256": digest(source.records),
            }
            for source in sources
        },
        "models": models,
        "operation_files": _without_folders({str(path): file_sha256(path) for path in files}),
        "device": asdict(device) if device else None,
    }
    return json.loads(json.dumps(settings))


def _without_folder(name: str) -> str:
    """A manifest is passed on, so it names the author's files and not where they lie."""
    is_local = ".py:" in name or Path(name).is_absolute() or Path(name).exists()
    return Path(name).name if is_local else name


def _without_folders(values: dict[str, Any]) -> dict[str, Any]:
    names = distinct(map(_without_folder, values))
    return dict(zip(names, values.values(), strict=True))


def _run(
    tasks: list[ShardTask],
    cluster: Cluster | None,
    workers: int | None,
    device: Device | None,
    *,
    progress: bool,
) -> None:
    # The longest first, so that no worker is left with one at the end.
    waiting = sorted((task for task in tasks if not task.is_done()), key=lambda task: -task.size)
    on_gpu = device is not None and device.name != "cpu"
    running = (
        cluster.run_shards(waiting, device)
        if cluster
        else run_shards(waiting, workers or default_workers(tasks, on_gpu=on_gpu), device)
    )
    total, left = (sum(len(task.items) for task in group) for group in (tasks, waiting))
    with progress_bars(show=progress) as bars, closing(running) as done:
        label = "Damaging" if left == total else "Resuming"
        bar = bars.add_task(label, total=total, completed=total - left)
        for rows in done:
            bars.advance(bar, rows)
