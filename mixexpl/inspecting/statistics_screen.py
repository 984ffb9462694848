"""The browser's statistics, which fill in as the shards are read."""

from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Footer, Static, Tab, Tabs
from textual.worker import get_current_worker

from mixexpl.errors import CorpusError
from mixexpl.inspecting.cards import one_line
from mixexpl.inspecting.charts import chart_grid
from mixexpl.inspecting.filters import PairFilter
from mixexpl.inspecting.sources import PairStore
from mixexpl.inspecting.statistics import Statistics, Summary, partial_summaries


class StatisticsScreen(Screen[None]):
    AUTO_FOCUS = "VerticalScroll"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,l", "turn(1)", "Corpus", key_display="←→", priority=True),
        Binding("left,h", "turn(-1)", show=False, priority=True),
        Binding("escape,t,q", "dismiss", "Back"),
    ]

    class Counted(Message):
        def __init__(self, corpus: str, part: Summary) -> None:
            super().__init__()
            self.corpus, self.part = corpus, part

    class Ended(Message):
        def __init__(self, remark: str) -> None:
            super().__init__()
            self.remark = remark

    def __init__(self, pairs: PairStore, wanted: PairFilter) -> None:
        super().__init__()
        self._pairs, self._wanted = pairs, wanted
        self._statistics = Statistics()
        self._corpora = sorted(wanted.corpus or {*pairs.choices["corpus"], *pairs.tallies})
        self._tab = 0
        self._remark = "counting…"
        self._stale = False

    def compose(self) -> ComposeResult:
        yield Static(classes="bar", id="counted")
        names = ["All", *self._corpora]
        yield Tabs(*(Tab(Text(one_line(name)), id=f"tab-{n}") for n, name in enumerate(names)))
        with VerticalScroll(id="charts"):
            yield Static()
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self._count()
        self.set_interval(0.5, self._catch_up)

    @work(thread=True)
    def _count(self) -> None:
        try:
            for corpus, part in partial_summaries(self._pairs, self._wanted):
                if get_current_worker().is_cancelled:
                    return
                self.post_message(self.Counted(corpus, part))
        except CorpusError as error:
            self.post_message(self.Ended(f"incomplete: {error}"))
        else:
            self.post_message(self.Ended(""))

    def on_statistics_screen_counted(self, message: Counted) -> None:
        self._statistics.add(message.corpus, message.part)
        self._stale = True

    def on_statistics_screen_ended(self, message: Ended) -> None:
        self._remark = message.remark
        self._draw()

    def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        self._tab = int(str(event.tab.id).removeprefix("tab-"))
        self._draw()

    def on_resize(self) -> None:
        self._draw()

    def action_turn(self, tabs: int) -> None:
        self._tab = (self._tab + tabs) % (len(self._corpora) + 1)
        self.query_one(Tabs).active = f"tab-{self._tab}"

    def _catch_up(self) -> None:
        if self._stale:
            self._draw()

    def _draw(self) -> None:
        self._stale = False
        summary = self._statistics.overall
        if self._tab:
            summary = self._statistics.corpora.get(self._corpora[self._tab - 1], Summary())
        counted = f"{summary.pairs:,} pairs" + (f" with {self._wanted}" if self._wanted else "")
        line = Text.assemble(("Statistics", "bold"), "  ", one_line(counted), "  ")
        self.query_one("#counted", Static).update(line.append(one_line(self._remark), "italic"))
        # The margins and the scroll bar take four cells.
        self.query_one("#charts Static", Static).update(chart_grid(summary, self.size.width - 4))
