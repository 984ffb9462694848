"""The browser's small windows: ask for text, choose a name, show the keys."""

from typing import ClassVar

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from mixexpl.inspecting.cards import one_line, operation_names

_KEYS = {
    "↑ ↓  k j": "Previous or next pair; also PgUp, PgDn, Home, End",
    "← →  h l": "Step through the pair's edits",
    "space  b": "Scroll a long pair down or up",
    "c  s  o": "Filter by corpus, split or operation",
    "/": "Search ids and texts",
    "x  esc": "Clear the filters and the search",
    "g": "Go to an id, or a source id",
    "r": "Go to a random pair",
    "t": "Statistics",
    "q": "Quit",
}
_NOTATION = {
    "[negate: not]": "What an operation wrote; in the gold, what it took",
    "[cut-off]": "Where an operation deleted text",
    "[repeat: So.]": "What a refiner took; in the prediction, what it wrote",
    "[-a-] {+b+}": "In other tables: words removed, and words added",
}


class Ask(ModalScreen[str]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss")]

    def __init__(self, question: str, answer: str = "") -> None:
        super().__init__()
        self._input = Input(answer, classes="dialog")
        self._input.border_title = question
        self._input.border_subtitle = "enter to accept, esc to cancel"

    def compose(self) -> ComposeResult:
        yield self._input

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value)


class Choose(ModalScreen[tuple[str, ...]]):
    """Gives the chosen name, or no name for "all"."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q", "dismiss")]

    def __init__(self, facet: str, names: list[str], current: tuple[str, ...]) -> None:
        super().__init__()
        self._names = names
        labels = [
            operation_names([n]) if facet == "operation" else Text(one_line(n)) for n in names
        ]
        self._options = OptionList(Text("(all)"), *labels, classes="dialog")
        self._options.border_title = facet.capitalize()
        self._options.border_subtitle = "enter to accept, esc to cancel"
        self._options.highlighted = names.index(current[0]) + 1 if current else 0

    def compose(self) -> ComposeResult:
        yield self._options

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss((self._names[event.option_index - 1],) if event.option_index else ())


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,question_mark,enter", "dismiss")]

    def compose(self) -> ComposeResult:
        table = Table.grid(padding=(0, 2))
        table.add_column(style="bold", no_wrap=True)
        for section in (_KEYS, {"": ""}, _NOTATION):
            for key, meaning in section.items():
                table.add_row(Text(key), Text(meaning))
        with VerticalScroll(classes="dialog", id="help") as box:
            box.border_title = "Keys"
            box.border_subtitle = "esc to close"
            yield Static(table)
