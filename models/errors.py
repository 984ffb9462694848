"""The one error that models raise. The loaders raise it too, so it is defined beneath them."""

from perturb.errors import ModelError

__all__ = ["ModelError"]
