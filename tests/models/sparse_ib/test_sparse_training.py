import json

import pytest
import torch
from safetensors.torch import load_file
from torch.utils.checkpoint import checkpoint

import models
from corpora.eraser import read_eraser
from corpora.errors import DataError
from mixexpl.errors import SettingsError
from models.errors import ModelError
from models.sparse_ib.model import SparseIb
from models.sparse_ib.settings import VARIANTS
from perturb.runtime import device


def scores(folder, data):
    rows = read_eraser(data, "test")
    report = models.score_rationales(rows, models.Extractor(folder).eraser(rows))
    return {
        "accuracy": report["classification_scores"]["accuracy"],
        "f1": report["token_prf"]["instance_macro"]["f1"],
        "kept": report["sparsity"]["tokens"],
    }


def last_validation(folder):
    return json.loads((folder / "metrics.jsonl").read_text().splitlines()[-1])


def weights(folder):
    return load_file(folder / "model.safetensors")


def test_it_finds_the_telling_sentence_from_labels_alone(mood_model, moods):
    reached = scores(mood_model, moods)
    assert reached["accuracy"] > 0.9
    assert reached["f1"] > 0.9  # Chance is 0.2.


def test_it_learns_to_match_a_query(train, things):
    assert scores(train(things, epochs=12, batch_size=16), things)["accuracy"] > 0.9


def test_without_supervision_the_gold_changes_nothing(train, moods, moods_with_wrong_gold):
    one, other = train(moods), train(moods_with_wrong_gold)
    torch.testing.assert_close(weights(one), weights(other), rtol=0, atol=0)
    assert last_validation(one)["loss"] == last_validation(other)["loss"]


def test_the_supervised_rows_are_the_same_in_every_epoch(train, moods, monkeypatch):
    shown, forward = [], SparseIb.forward

    def watched(self, batch):
        shown.extend(id(each.example) for each in batch if each.is_supervised and self.training)
        return forward(self, batch)

    monkeypatch.setattr(SparseIb, "forward", watched)
    train(moods, rationale_share=0.25, epochs=3)
    assert (len(shown), len(set(shown))) == (120, 40)


def test_supervision_overrules_the_labels(train, moods_with_wrong_gold, moods):
    """This gold is the sentence after the telling one, so the telling one is taught as noise."""
    taught = train(moods_with_wrong_gold, rationale_share=1.0, epochs=12, batch_size=16)
    assert scores(taught, moods)["f1"] < 0.2


@pytest.mark.parametrize("variant", VARIANTS)
def test_each_variant_keeps_what_it_should(train, moods, variant):
    reached = scores(train(moods, variant=variant), moods)
    assert reached["kept"] == pytest.approx(1.0 if variant == "full" else 0.2)
    assert variant != "gold" or reached["f1"] == 1


@pytest.mark.parametrize(("variant", "p"), [("sparse-ib", 0.4), ("sparse-norm", 0.05)])
def test_the_kl_holds_p_at_the_prior_and_the_norm_does_not(train, moods, variant, p):
    log = last_validation(train(moods, variant=variant, pi=0.4, epochs=8, sparsity_weight=5))
    assert log["mean_p"] == pytest.approx(p, abs=0.05)


@pytest.mark.parametrize("options", [{"preset": "paper"}, {"granularity": "word"}])
def test_training_moves_every_weight_that_is_not_frozen(train, things, encoder, options):
    folder = train(things, max_steps=4, **options)
    start, end = load_file(f"{encoder}/model.safetensors"), weights(folder)
    name = "encoder.layer.0.attention.self.query.weight"
    assert not torch.equal(end[f"rereader.backbone.body.{name}"], start[name])
    is_frozen = torch.equal(end[f"encoder.body.{name}"], start[name])
    assert is_frozen == ("granularity" in options)
    assert end["gate.weight" if "preset" in options else "explainer.direct.weight"].any()


def test_recomputing_activations_changes_no_weight(train, things, encoder, tmp_path, monkeypatch):
    options, recomputed = {"max_steps": 4, "preset": "paper"}, []
    held = train(things, **options)
    monkeypatch.setattr(device, "_CPU", device.batch_sizes("cpu")._replace(held_tokens=1))
    monkeypatch.setattr(
        "models.sparse_ib.backbone.checkpoint",
        lambda *given, **named: recomputed.append(1) or checkpoint(*given, **named),
    )
    models.train("sparse-ib", things, tmp_path, backbone=encoder, epochs=1, **options)
    assert recomputed
    torch.testing.assert_close(weights(held), weights(tmp_path))


def test_the_learning_rate_is_that_of_the_heads_on_a_frozen_encoder(train, moods):
    """Adam's first step moves a weight by the rate, which warm-up starts at a tenth of."""
    for options, rate in (({}, 1e-2), ({"learning_rate": 0.5}, 0.5)):
        folder = train(moods, max_steps=1, **options)
        moved = weights(folder)["pooler.evidence.weight"].abs().max().item()
        assert (moved, last_validation(folder)["learning_rate"]) == pytest.approx(
            (rate / 10, rate / 10), rel=0.01
        )


def test_texts_of_one_sentence_are_gated_by_word(train, tmp_path):
    rows = [f"the {mood} road {n},{mood}" for n in range(10) for mood in ("good", "bad")]
    (tmp_path / "short.csv").write_text("\n".join(["text,label", *rows]))
    result = models.Extractor(train(tmp_path / "short.csv"))("we sat near the good door")
    assert [" " in part.text for part in result.rationale] == [False, False]


def test_a_finished_run_is_not_redone_or_replaced(train, moods, encoder, monkeypatch):
    folder = train(moods)
    monkeypatch.setattr(SparseIb, "read", None)
    assert models.train("sparse-ib", moods, folder, backbone=encoder, epochs=1).step == 5
    with pytest.raises(ModelError, match="differs in: pi"):
        models.train("sparse-ib", moods, folder, backbone=encoder, epochs=1, pi=0.3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variant": "sparse"}, "no variant 'sparse'; choose from sparse-ib"),
        ({"pi": 40}, "--pi is a share"),
        ({"rationale_share": 25}, "--rationale-share is from 0 to 1"),
        ({"rationale_share": 0.5}, "this data has none"),
        ({"variant": "gold"}, "this data has none"),
        ({"variant": "full", "rationale_share": 1}, "no explainer"),
    ],
)
def test_wrong_settings_are_named(tmp_path, options, message):
    with pytest.raises(SettingsError, match=message):
        models.train("sparse-ib", "demo", tmp_path / "model", **options)
    assert not (tmp_path / "model").exists()


def test_one_label_is_refused(tmp_path):
    (tmp_path / "one.csv").write_text("text,label\na,x\nb,x\nc,X\n")
    with pytest.raises(DataError, match="at least two labels"):
        models.train("sparse-ib", tmp_path / "one.csv", tmp_path / "model")


@pytest.mark.parametrize("name", ["gpt2", "google-t5/t5-small"])
def test_a_language_model_is_refused_as_a_backbone(backbones, tmp_path, name):
    with pytest.raises(ModelError, match="needs an encoder"):
        models.train("sparse-ib", "demo", tmp_path, backbone=backbones.get(name, name))


def test_a_real_encoder_finds_a_verdict_that_it_has_never_seen(tmp_path):
    backbone = "sentence-transformers/all-MiniLM-L6-v2"
    models.train("sparse-ib", "demo", tmp_path, backbone=backbone, epochs=30)
    text = "We came on foot. The curry was awful and the cook was rude. The door is green."
    result = models.Extractor(tmp_path)(text)
    assert (result.label, result.rationale[0].text[:9]) == ("negative", "The curry")
