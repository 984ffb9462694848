"""Short marks of what goes into a build, by which a change is noticed."""

from mixexpl.recipe import Recipe
from perturb.runtime import checkpoints


def model_fingerprints(recipe: Recipe) -> dict[str, str]:
    """Also fetches the models' weights, so that the workers don't all do so at once."""
    for name in recipe.models.values():
        checkpoints.locate(name)
    return {name: checkpoints.fingerprint(name) for name in recipe.models.values()}
