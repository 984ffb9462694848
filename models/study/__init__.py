"""Rating studies: blind sheets for people to fill in, and a report on what they chose."""

from typing import TYPE_CHECKING

from corpora.lazy import lazy_names

if TYPE_CHECKING:
    from models.study.plot import plot_agreement
    from models.study.ratings import read_ratings
    from models.study.sheets import make_sheets
    from models.study.summary import summarize

__all__ = ["make_sheets", "plot_agreement", "read_ratings", "summarize"]
__getattr__ = lazy_names(
    __name__,
    make_sheets="sheets",
    plot_agreement="plot",
    read_ratings="ratings",
    summarize="summary",
)
