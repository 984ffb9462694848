"""The terminal browser. Whatever reads more than a row group runs in a thread."""

import random
from array import array
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import ClassVar

from rich.console import Group, RenderableType
from rich.text import Text
from textual import work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.message import Message
from textual.widgets import Footer, Static
from textual.worker import get_current_worker

from mixexpl.errors import CorpusError
from mixexpl.inspecting import cards
from mixexpl.inspecting.dialogs import Ask, Choose, Help
from mixexpl.inspecting.filters import PairFilter
from mixexpl.inspecting.marking import passages, step_passages
from mixexpl.inspecting.pair import Pair
from mixexpl.inspecting.pair_list import PairList
from mixexpl.inspecting.sources import PairStore
from mixexpl.terminal import printable

_ID_WIDTH = 26
_SPLIT_WIDTH = len("validation")
_OPERATIONS_WIDTH = 46
_LEAST_PREVIEW = 12
#: On a screen with fewer lines, the list shrinks and the texts close up.
_TALL = 30


class Browser(App[None]):
    CSS_PATH = "browser.tcss"
    ENABLE_COMMAND_PALETTE = False
    VERTICAL_BREAKPOINTS = [(0, "short"), (_TALL, "tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "find", "Search"),
        Binding("c", "choose('corpus')", "Corpus"),
        Binding("s", "choose('split')", "Split"),
        Binding("o", "choose('operation')", "Operation"),
        Binding("t", "statistics", "Stats"),
        Binding("question_mark", "help", "Help"),
        Binding("q", "quit", "Quit"),
        Binding("g", "go", show=False),
        Binding("r", "random", show=False),
        Binding("x,escape", "clear", show=False),
        Binding("space", "scroll_pair(1)", show=False),
        Binding("b", "scroll_pair(-1)", show=False),
    ]

    class Matched(Message):
        """More rows for the list `rows`, which may have been replaced since."""

        def __init__(self, rows: "array[int]", more: list[int], *, last: bool) -> None:
            super().__init__()
            self.rows, self.more, self.last = rows, more, last

    class Located(Message):
        def __init__(self, index: int) -> None:
            super().__init__()
            self.index = index

    def __init__(self, pairs: PairStore, wanted: PairFilter) -> None:
        super().__init__()
        self.pairs = pairs
        self.wanted = wanted
        #: The number in `pairs` of each row of the list.
        self.rows: Sequence[int] = ()
        #: 0 shows the whole pair; 1 and up, one edit.
        self.step = 0
        self._searching = False
        self._pair = lru_cache(maxsize=1_000)(self._read_pair)
        self._list = PairList(self._line)
        self._status = Static(classes="bar", id="status")
        self._detail = Static(id="pair")
        self._pane = VerticalScroll(self._detail, id="pane", can_focus=False)

    def compose(self) -> ComposeResult:
        yield self._status
        yield self._list
        yield self._pane
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self._apply(self.wanted)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """The list's keys rest while another screen is on top."""
        own = {"find", "choose", "statistics", "help", "go", "random", "clear", "scroll_pair"}
        return len(self.screen_stack) == 1 or action not in own

    # What is shown.

    def _read_pair(self, index: int) -> Pair | CorpusError:
        try:
            return self.pairs.pair(index)
        except CorpusError as error:
            return error

    @property
    def current(self) -> Pair | CorpusError | None:
        return self._pair(self.rows[self._list.cursor]) if self.rows else None

    def _line(self, position: int, width: int) -> Text:
        pair = self._pair(self.rows[position])
        if isinstance(pair, CorpusError):
            return Text("(can't be read)", "dim")
        cells = [(Text(cards.one_line(pair.id)), min(_ID_WIDTH, self.pairs.id_width))]
        if self.pairs.choices["split"]:
            cells.append((Text(cards.one_line(pair.split), "dim"), _SPLIT_WIDTH))
        if self.pairs.choices["operation"]:
            cells.append((cards.operation_names(pair.names), _OPERATIONS_WIDTH))
        for cell, cell_width in cells:
            cell.truncate(cell_width, overflow="ellipsis", pad=True)
        line = Text("  ").join(cell for cell, _ in cells)
        if width - line.cell_len >= _LEAST_PREVIEW:
            first, *_ = (pair.sample | pair.texts).values()
            line.append(f"  {cards.one_line(first[:width])}", "dim")
        line.rstrip()
        return line

    def _show_status(self) -> None:
        position = f"{self._list.cursor + 1:,} of {len(self.rows):,}" if self.rows else "0 pairs"
        status = Text.assemble((position, "bold"))
        if self.wanted:
            status.append(f" with {cards.one_line(str(self.wanted))}")
        if self._searching:
            status.append("  searching…", "italic")
        if self.pairs.unfinished:
            status.append("  unfinished build", "italic")
        self._status.update(status.append(f"  {cards.one_line(self.pairs.name)}", "dim"))

    def _show_pair(self) -> None:
        pair = self.current
        title = Text.assemble(" ", cards.heading(pair), " ") if isinstance(pair, Pair) else None
        self._pane.border_title = title
        self._detail.update(self._describe(pair))
        self._pane.scroll_home(animate=False)

    def _describe(self, pair: Pair | CorpusError | None) -> RenderableType:
        if isinstance(pair, CorpusError):
            return Text(printable(str(pair)))
        if pair is None:
            empty = "No pair matches. Press x to clear the filters." if self.wanted else "No pairs."
            return Text("" if self._searching else empty)
        if not self.step:
            spaced = self.size.height >= _TALL
            texts = cards.text_table(passages(pair), search=self.wanted.search, spaced=spaced)
            return Group(texts, "", cards.edit_list(pair)) if pair.steps else texts
        title = Text.assemble(
            (f"Edit {self.step} of {len(pair.steps)}  ", "bold"),
            cards.operation_names([pair.steps[self.step - 1].operation]),
        )
        try:
            return Group(title, "", cards.text_table(step_passages(pair, self.step), spaced=True))
        except ValueError as error:
            return Text(printable(f"The edits don't fit the text: {error}. Run `mixexpl verify`."))

    def on_pair_list_moved(self) -> None:
        self.step = 0
        self._show_status()
        self._show_pair()

    # Filtering and finding.

    def _apply(self, wanted: PairFilter, *, position: int = 0) -> None:
        self.workers.cancel_group(self, "filter")
        self.wanted, self._searching = wanted, bool(wanted)
        self.rows = range(self.pairs.total)
        if wanted:
            self.rows = array("q")
            self._match(wanted, self.rows)
        self._list.set_count(len(self.rows))
        self._list.move_to(position)

    @work(thread=True, group="filter")
    def _match(self, wanted: PairFilter, rows: "array[int]") -> None:
        try:
            for indices, _ in self.pairs.scan(wanted, []):
                if get_current_worker().is_cancelled:
                    return
                if len(indices):
                    self.post_message(self.Matched(rows, indices.tolist(), last=False))
        except CorpusError as error:
            self._warn(f"The search stopped early. {error}")
        self.post_message(self.Matched(rows, [], last=True))

    def on_browser_matched(self, message: Matched) -> None:
        if message.rows is not self.rows:
            return
        was_empty = not self.rows
        message.rows.extend(message.more)
        self._searching = not message.last
        self._list.set_count(len(self.rows))
        self._show_status()
        if was_empty:
            self._show_pair()

    @work(thread=True, group="locate", exclusive=True)
    def _locate(self, name: str) -> None:
        try:
            for index in self.pairs.locate(name):
                if get_current_worker().is_cancelled:
                    return
                if index is not None:
                    self.post_message(self.Located(index))
                    return
            self._warn(f"No pair has the id {name}.")
        except CorpusError as error:
            self._warn(str(error))

    def on_browser_located(self, message: Located) -> None:
        if message.index in self.rows:
            self._list.move_to(self.rows.index(message.index))
        else:
            self._apply(PairFilter(), position=message.index)
            self.notify("Cleared the filters to show that pair.")

    def _warn(self, message: str) -> None:
        self.notify(printable(message), severity="warning", markup=False)

    # Keys.

    def action_step(self, edits: int) -> None:
        pair = self.current
        if isinstance(pair, Pair) and pair.steps:
            self.step = (self.step + edits) % (len(pair.steps) + 1)
            self._show_pair()
        elif isinstance(pair, Pair):
            self.notify("This row has no edits to step through.")

    def action_scroll_pair(self, pages: int) -> None:
        self._pane.scroll_relative(y=pages * max(1, self._pane.size.height - 2), animate=False)

    def action_find(self) -> None:
        def search(text: str | None) -> None:
            if text is not None:
                self._apply(replace(self.wanted, search=text))

        self.push_screen(Ask("Search", self.wanted.search), search)

    def action_choose(self, facet: str) -> None:
        def narrow(names: tuple[str, ...] | None) -> None:
            if names is not None:
                self._apply(PairFilter(**{**vars(self.wanted), facet: names}))

        if choices := self.pairs.choices[facet]:
            self.push_screen(Choose(facet, choices, self.wanted[facet]), narrow)
        else:
            self.notify(f"These pairs name no {facet}.")

    def action_clear(self) -> None:
        if self.wanted:
            self._apply(PairFilter(), position=self.rows[self._list.cursor] if self.rows else 0)

    def action_go(self) -> None:
        def go(name: str | None) -> None:
            if name and name.strip():
                self._locate(name.strip())

        self.push_screen(Ask("Go to id"), go)

    def action_random(self) -> None:
        if (count := len(self.rows)) > 1:
            self._list.move_to((self._list.cursor + random.randrange(1, count)) % count)

    def action_statistics(self) -> None:
        from mixexpl.inspecting.statistics_screen import StatisticsScreen

        self.push_screen(StatisticsScreen(self.pairs, self.wanted))

    def action_help(self) -> None:
        self.push_screen(Help())
