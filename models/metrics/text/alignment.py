"""Which words of a text survive in another.

The matches are those of `difflib.SequenceMatcher` with no junk: the longest shared run, the
earliest of equals, then the same on each side of it. `difflib` is cubic on a text that loops.
Here a pass over a stretch is linear, and finds all of its longest runs.
"""

from collections.abc import Iterator, Sequence


def surviving(words: Sequence[str], others: Sequence[str]) -> list[bool]:
    """For each of `words`, whether it is matched with one of `others`."""
    # With a character for each word, a run of words is a string, which is quick to search for.
    signs = {word: chr(number) for number, word in enumerate(dict.fromkeys(words), start=1)}
    text, other = ("".join([signs.get(word, "\0") for word in each]) for each in (words, others))
    survives = [False] * len(text)
    stretches = [(0, text, other)]
    while stretches:
        offset, text, other = stretches.pop()
        size, starts = _longest_runs(text, other)
        done = other_done = 0
        for start in starts:
            if start >= done and (at := other.find(text[start : start + size], other_done)) >= 0:
                survives[offset + start : offset + start + size] = [True] * size
                stretches.append((offset + done, text[done:start], other[other_done:at]))
                done, other_done = start + size, at + size
        if starts:
            stretches.append((offset + done, text[done:], other[other_done:]))
    return survives


def _longest_runs(text: str, other: str) -> tuple[int, list[int]]:
    """The length of the longest runs that the two share, and where in `text` to match them."""
    if other in text:  # Most stretches of a text that was only shortened.
        return len(other), [text.index(other)] if other else []
    lengths = list(_shared_lengths(text, other))
    size = max(lengths, default=0)
    return size, [end - size for end, length in enumerate(lengths, start=1) if length == size > 0]


def _shared_lengths(text: str, other: str) -> Iterator[int]:
    """For each character of `text`, the length of the longest run up to it that `other` holds."""
    moves, links, depths = _suffix_automaton(other)
    state = length = 0
    for sign in text:
        while state and sign not in moves[state]:
            state = links[state]
            length = depths[state]
        if sign in moves[state]:
            state, length = moves[state][sign], length + 1
        yield length


def _suffix_automaton(text: str) -> tuple[list[dict[str, int]], list[int], list[int]]:
    """For each state: its moves, the state of its next shorter suffix, and its longest string."""
    moves: list[dict[str, int]] = [{}]
    links, depths = [-1], [0]

    def add(own_moves: dict[str, int], link: int, depth: int) -> int:
        moves.append(own_moves)
        links.append(link)
        depths.append(depth)
        return len(moves) - 1

    last = 0
    for sign in text:
        state, last = last, add({}, 0, depths[last] + 1)
        while state >= 0 and sign not in moves[state]:
            moves[state][sign] = last
            state = links[state]
        if state < 0:
            continue
        links[last] = target = moves[state][sign]
        if depths[target] > depths[state] + 1:
            twin = add(dict(moves[target]), links[target], depths[state] + 1)
            links[last] = links[target] = twin
            while state >= 0 and moves[state].get(sign) == target:
                moves[state][sign] = twin
                state = links[state]
    return moves, links, depths
