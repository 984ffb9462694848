"""Searching donor sentences with a sentence-transformers model."""

from functools import cache
from weakref import WeakKeyDictionary

import torch
from sentence_transformers import SentenceTransformer, util
from transformers import BertModel

from perturb.donors import Donors
from perturb.runtime import checkpoints
from perturb.runtime.device import batch_sizes, choose_device
from perturb.runtime.packing import pack
from perturb.runtime.pretrained import KERNEL_SETTINGS, loading_quietly


class Retriever:
    def __init__(self, name: str) -> None:
        folder, device = checkpoints.locate(name), choose_device()
        with loading_quietly(name):
            self._model = SentenceTransformer(
                str(folder),
                device=device.name,
                model_kwargs={"dtype": device.dtype},
                config_kwargs=dict.fromkeys(KERNEL_SETTINGS),
            )
        self._at_once = batch_sizes(device.name).sentences
        # Only BERT, as other models may read the weights of their layers.
        for bert in [part for part in self._model.modules() if isinstance(part, BertModel)]:
            pack(bert)
        # A bare encoder, such as Contriever, gets mean pooling and was trained for dot products.
        is_bare = not (folder / "modules.json").exists()
        self._by_cosine = not is_bare and self._model.similarity_fn_name != "dot"
        self._vectors: WeakKeyDictionary[Donors, torch.Tensor] = WeakKeyDictionary()

    def embed(self, sentences: list[str]) -> torch.Tensor:
        """One vector a sentence, from length-sorted batches: (sentences, width)."""
        vectors = self._model.encode(
            sentences, batch_size=self._at_once, convert_to_tensor=True, show_progress_bar=False
        )
        return util.normalize_embeddings(vectors.float()) if self._by_cosine else vectors.float()

    def search(self, queries: list[str], donors: Donors, count: int) -> list[list[int]]:
        """For each query, the numbers of the `count` nearest donors, the nearest first."""
        if donors not in self._vectors:
            self._vectors[donors] = self.embed(donors.sentences)
        keys = self._vectors[donors]
        # Most queries are donors themselves, and have their vector already.
        known = dict(zip(donors.sentences, keys, strict=True))
        if new := [query for query in dict.fromkeys(queries) if query not in known]:
            known.update(zip(new, self.embed(new), strict=True))
        vectors = torch.stack([known[query] for query in queries])
        return [
            ranking
            for chunk in vectors.split(512)
            for ranking in (chunk @ keys.T).topk(min(count, len(keys))).indices.tolist()
        ]


load_retriever = cache(Retriever)
