"""Following the generator through the text that it mostly copies."""

from bisect import bisect_right
from collections.abc import Sequence
from copy import copy
from itertools import accumulate
from typing import Any, NamedTuple, Self

# In characters: how far ahead one token may find its place again, and the shortest skipped
# stretch that is worth coming back for.
_NEAR = 24
_LONGEST_TOKEN = 16


class Hint(NamedTuple):
    """What the draft says next."""

    first: int
    #: What would be first if the next word had a capital.
    capitalised: int
    second: int
    #: 1 if the last token written wasn't the draft's.
    strayed: int


class Vocabulary:
    def __init__(self, tokenizer: Any) -> None:
        self.ids: dict[str, int] = tokenizer.get_vocab()
        self.pieces = {number: piece for piece, number in self.ids.items()}
        self.end: int = tokenizer.eos_token_id

    def folded(self, token: int) -> str:
        """A token's text in lower case, at the same length."""
        piece = self.pieces.get(token, "\0")
        return piece.lower() if len(piece.lower()) == len(piece) else piece

    def capitalised(self, text: str, start: int, otherwise: int) -> int:
        """The longest token that writes folded `text` from `start` with a capital, if one does."""
        rest = text[start : start + _LONGEST_TOKEN]
        letter = 0 if rest[:1].isascii() else 1  # The sign for a space comes first.
        if "a" <= rest[letter : letter + 1] <= "z":
            # `folded` lower-cased that sign too, so take it from the token.
            sign = self.pieces[otherwise][:letter]
            word = sign + rest[letter].upper() + rest[letter + 1 :]
            for end in range(len(word), letter, -1):
                if word[:end] in self.ids:
                    return self.ids[word[:end]]
        return otherwise


class Cursor:
    """A place in a draft. It counts characters, since a capital letter changes a word's tokens."""

    def __init__(self, draft: Sequence[int], vocabulary: Vocabulary) -> None:
        self._draft, self._vocabulary = draft, vocabulary
        self._text = "".join(map(vocabulary.folded, draft))
        self._starts = [0, *accumulate(len(vocabulary.folded(token)) for token in draft)]
        self._position = 0
        self._used = bytearray(len(self._text))
        self._last = ""
        self._strayed = False

    @property
    def opens_sentence(self) -> bool:
        return self._last in ("", ".", "!", "?")

    def fork(self) -> Self:
        other = copy(self)
        other._used = self._used.copy()
        return other

    def hint(self) -> Hint:
        number = bisect_right(self._starts, self._position) - 1
        first, second = [*self._draft[number : number + 2], *[self._vocabulary.end] * 2][:2]
        if inside := self._position - self._starts[number]:
            first = self._vocabulary.ids.get(self._vocabulary.pieces[first][inside:], first)
        capitalised = self._vocabulary.capitalised(self._text, self._position, first)
        return Hint(first, capitalised, second, int(self._strayed))

    def follows(self, token: int) -> bool:
        """Whether a token goes on with the draft, letter case aside."""
        if token == self._vocabulary.end:
            return self._position == len(self._text)
        return self._find_near(self._vocabulary.folded(token)) is not None

    def advance(self, token: int) -> None:
        piece = self._vocabulary.folded(token)
        if (found := self._find_near(piece)) is None:
            found = self._find_moved(piece)
        self._last, self._strayed = piece, found is None
        if found is not None:
            self._position = found + len(piece)
            self._used[found : self._position] = b"\1" * len(piece)
            if self._used[self._position : self._position + 1] != b"\0":
                skipped = self._used.find(bytes(_NEAR))
                self._position = len(self._text) if skipped < 0 else skipped

    def _find_near(self, piece: str) -> int | None:
        """Where a token is in the draft: right here, or just past a word that was changed."""
        text, here = self._text, self._position
        if text.startswith(piece, here):
            return here
        found = text.find(piece, here, here + _NEAR + len(piece))
        return found if self._strayed and found in self._starts else None

    def _find_moved(self, piece: str) -> int | None:
        """Where the last token and this one stand together, in a part that is not yet written."""
        found = -1
        while self._last and (found := self._text.find(self._last + piece, found + 1)) >= 0:
            if not self._used[end := found + len(self._last)]:
                self._used[found:end] = b"\1" * len(self._last)
                return end
        return None
