"""What an encoder makes of a row: a vector for each unit, and how it matches the query."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from models.sparse_ib.backbone import Backbone, TokenWindow
from models.sparse_ib.encoding import TokenizedRow, Units

#: A query token matches a unit by its best cosine in each of two layers, and by being in it.
MATCH_KINDS = 3
_CHUNK_TOKENS, _CHUNK_ROWS = 30_000, 1000
_MATCHED_AT_ONCE = 4096
_NO_TOKENS = torch.zeros(0, dtype=torch.long)


class Reading(NamedTuple):
    #: (units, width)
    vectors: Tensor
    #: (query tokens, width)
    query: Tensor
    #: (units, query tokens, MATCH_KINDS)
    matches: Tensor
    #: (units, 5), from `_places`
    places: Tensor


def chunks(examples: Sequence[TokenizedRow]) -> Iterator[list[int]]:
    """Indices of rows to read at once, with those about the same documents together."""
    groups: dict[tuple[Units, ...], list[int]] = {}
    for number, example in enumerate(examples):
        groups.setdefault(example.documents, []).append(number)
    chunk, tokens = [], 0
    for group in groups.values():
        for start in range(0, len(group), _CHUNK_ROWS):
            chunk += group[start : start + _CHUNK_ROWS]
            tokens += examples[group[0]].token_count
            if tokens >= _CHUNK_TOKENS or len(chunk) >= _CHUNK_ROWS:
                yield chunk
                chunk, tokens = [], 0
    if chunk:
        yield chunk


@torch.no_grad()
def read_apart(backbone: Backbone, examples: Sequence[TokenizedRow]) -> list[Reading]:
    """Read each sentence alone, so that its vector depends on no other text. On the CPU."""
    documents = list(dict.fromkeys(units for example in examples for units in example.documents))
    room = backbone.frame.room(_NO_TOKENS)
    texts = [
        [
            part
            for sentence in units.tokens.split(units.sentence_lengths)
            for part in sentence.split(room)
        ]
        for units in documents
    ]
    texts += [[example.query] if len(example.query) else [] for example in examples]
    read = iter(backbone([TokenWindow(_NO_TOKENS, part) for parts in texts for part in parts]))
    nothing = torch.zeros(0, backbone.width, device=backbone.body.device, dtype=backbone.body.dtype)
    states = [
        torch.cat(
            [nothing, *(states[text] for _, (states, text) in zip(parts, read, strict=False))]
        )
        for parts in texts
    ]
    of_document = dict(zip(documents, states, strict=False))
    vectors = {
        units: _unit_means(of_document[units], units.owners, units.lengths).half().cpu()
        for units in documents
    }
    return [
        Reading(
            _joined([vectors[units] for units in example.documents]),
            query.half().cpu(),
            _joined(
                [
                    _matches(units, of_document[units], example.query, query)
                    for units in example.documents
                ]
            ),
            _places(example),
        )
        for example, query in zip(examples, states[len(documents) :], strict=True)
    ]


def read_together(backbone: Backbone, examples: Sequence[TokenizedRow]) -> list[Reading]:
    """Read the text in windows that each start with the query, as the paper does with one."""
    frame = backbone.frame
    joined = [example.joined(frame.separator) for example in examples]
    windows = [
        [TokenWindow(example.query, text) for text in tokens.split(frame.room(example.query))]
        for example, (tokens, _) in zip(examples, joined, strict=True)
    ]
    read = iter(backbone([window for own in windows for window in own]))
    readings = []
    for example, (_, owners), own in zip(examples, joined, windows, strict=True):
        states = torch.cat([states[text] for _, (states, text) in zip(own, read, strict=False)])
        vectors = _unit_means(states[owners >= 0], owners[owners >= 0], example.lengths)
        no_matches = torch.zeros(len(example), 0, MATCH_KINDS)
        readings.append(Reading(vectors, vectors[:0], no_matches, _places(example)))
    return readings


def _joined(parts: list[Tensor]) -> Tensor:
    """A lone part isn't copied, so the rows about a document share its memory."""
    return parts[0] if len(parts) == 1 else torch.cat(parts)


def _unit_means(states: Tensor, owners: Tensor, lengths: Tensor) -> Tensor:
    sums = torch.zeros(len(lengths), states.shape[1], device=states.device)
    sums = sums.index_add(0, owners.to(states.device), states.float())
    return sums / lengths.to(states.device)[:, None]


def _matches(units: Units, states: Tensor, query: Tensor, query_states: Tensor) -> Tensor:
    best = torch.full((len(units), len(query), MATCH_KINDS), -1.0, device=states.device)
    if len(query):
        wanted = _directions(query_states)
        parts = (whole.split(_MATCHED_AT_ONCE) for whole in (states, units.tokens, units.owners))
        for part, tokens, owners in zip(*parts, strict=True):
            cosines = torch.einsum("tld,qld->tql", _directions(part), wanted)
            is_same = (tokens[:, None, None] == query[:, None]).to(cosines)
            found = torch.cat([cosines, is_same], dim=-1)
            rows = owners.to(states.device)[:, None, None].expand_as(found)
            best.scatter_reduce_(0, rows, found, "amax")
    return best.half().cpu()


def _directions(states: Tensor) -> Tensor:
    """(tokens, 2 layers, half the width), of length 1."""
    return normalize(states.float().unflatten(1, (2, states.shape[1] // 2)), dim=-1)


def _places(example: TokenizedRow) -> Tensor:
    """Where each unit lies in its document, and how long it is."""
    places = []
    for units in example.documents:
        count, index = len(units), torch.arange(len(units))
        columns = [(index + 0.5) / count, index == 0, 1 / (1 + index), 1 / (count - index)]
        places.append(torch.stack([*columns, units.lengths.log()], dim=1))
    return _joined(places)
