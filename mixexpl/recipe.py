"""Recipes: which operations a build uses, with what odds and which models."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, ValidationError

from mixexpl.errors import SettingsError
from perturb import Mix, Operation, PerturbError
from perturb.mix import PAPER_COUNTS, PAPER_WEIGHTS, RULE_WEIGHTS
from perturb.operations.infill import DEFAULT_INFILLER, Infill
from perturb.operations.retrieve import DEFAULT_RETRIEVER, Retrieve
from perturb.registry import resolve


class Recipe(BaseModel):
    """The defaults are the `paper` recipe."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    #: The weight of each operation, by name or as `file.py:Class`.
    operations: dict[str, NonNegativeFloat] = PAPER_WEIGHTS
    #: The odds of each number of operations a row.
    counts: dict[Annotated[int, Field(ge=1, le=20)], NonNegativeFloat] = PAPER_COUNTS
    repeat_families: bool = False
    retriever: str = DEFAULT_RETRIEVER
    infiller: str = DEFAULT_INFILLER
    #: Source rows a shard. They lend one another sentences, and are redone together on resume.
    shard_rows: Annotated[int, Field(ge=1, le=50_000)] = 500

    @property
    def models(self) -> dict[str, str]:
        """The pretrained model of each neural operation in use."""
        named = {Retrieve.name: self.retriever, Infill.name: self.infiller}
        return {name: model for name, model in named.items() if self.operations.get(name)}

    def operation(self, reference: str) -> Operation:
        neural = {Retrieve.name: Retrieve(self.retriever), Infill.name: Infill(self.infiller)}
        try:
            return neural.get(reference) or resolve(reference)
        except PerturbError as error:
            raise SettingsError(str(error)) from error

    def mix(self) -> Mix:
        weights = {self.operation(name): weight for name, weight in self.operations.items()}
        if not any(weights.values()) or not any(self.counts.values()):
            raise SettingsError(
                "The recipe needs a weight above 0 in `operations` and in `counts`."
            )
        counts = dict(sorted(self.counts.items()))
        return Mix(
            weights=dict(weights.items()), counts=counts, repeat_families=self.repeat_families
        )

    def anchored(self) -> Self:
        """With absolute paths, for workers that run in another folder."""
        operations = {
            str(Path(name).absolute()) if ".py:" in name else name: weight
            for name, weight in self.operations.items()
        }
        models = {"retriever": self.retriever, "infiller": self.infiller}
        folders = {key: str(Path(n).absolute()) for key, n in models.items() if Path(n).is_dir()}
        return self.model_copy(update={"operations": operations, **folders})

    def narrowed(self, names: Sequence[str]) -> Self:
        """Only these operations. One that the recipe lacks gets the mean of its weights."""
        mean = sum(self.operations.values()) / max(1, len(self.operations))
        own = {self.operation(reference).name: reference for reference in self.operations}
        references = [own.get(name, name) for name in names]
        weights = {reference: self.operations.get(reference) or mean for reference in references}
        return self.model_copy(update={"operations": weights})


RECIPES = {
    "paper": Recipe(),
    "rules": Recipe(operations=RULE_WEIGHTS, shard_rows=5_000),
    "llm": Recipe(
        operations={
            **{name: weight / 2 for name, weight in PAPER_WEIGHTS.items()},
            # In proportion to how often OPT-13B does each: benchmarks/fit_llm_recipe.py.
            "echo": 0.06,
            "loop": 0.10,
            "ramble": 0.05,
            "cut-off": 0.04,
            "lowercase": 0.25,
            # Not fitted: OPT-13B is no chat model. Each weighs as much as `ramble`.
            **dict.fromkeys(("announcement", "opener", "closing-summary", "sign-off"), 0.05),
        },
        repeat_families=True,
    ),
}


def load_recipe(recipe: str | Path | Recipe) -> Recipe:
    """A built-in recipe by name, or a TOML file, whose keys replace those of its `base`."""
    if isinstance(recipe, Recipe):
        return recipe
    if recipe in RECIPES:
        return RECIPES[str(recipe)]
    path = Path(recipe)
    if not path.is_file():
        raise SettingsError(f"There is no recipe {path}. Name {', '.join(RECIPES)} or a TOML file.")
    try:
        written = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise SettingsError(f"{path} is not TOML in UTF-8: {error}") from error
    if (base := str(written.pop("base", "paper"))) not in RECIPES:
        raise SettingsError(f"{path}: `base` is {base!r}; choose from {', '.join(RECIPES)}.")
    try:
        loaded = Recipe(**RECIPES[base].model_dump() | written)
    except ValidationError as error:
        raise SettingsError(f"{path}: {_first_problem(error)}") from error
    # A file of operations is found from the recipe's folder, wherever the command runs.
    operations = {
        str(path.parent / name) if ".py:" in name else name: weight
        for name, weight in loaded.operations.items()
    }
    return loaded.model_copy(update={"operations": operations})


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"unknown key `{key}`. The keys are base, {', '.join(Recipe.model_fields)}."
    return f"`{key}`: {problem['msg']}."
