"""The papers' models against outputs of their reference code."""

import re

import pytest
import torch
from safetensors.torch import load_file

from helpers import zoo
from layerlab.nn.encoder import Encoder
from layerlab.nn.heads import MaskedLanguageModel, ReplacedTokenHead
from layerlab.nn.positions import relative_buckets
from layerlab.nn.spec import Architecture, Shape

LTG_SHAPE = Shape(width=32, heads=2, inner_width=48, vocab_size=64, depth=3)
LTG_FILES = {
    "ltg-bert": "ltg_bert",
    "elc-bert": "elc_bert_biased",
    "elc-bert-zero": "elc_bert_zero",
    "elc-bert-normalized": "elc_bert_normalized",
    "elc-bert-weighted-output": "elc_bert_weighted_output",
}


def our_name(name, paired):
    if match := re.fullmatch(r"layers\.(\d+)\.mix", name):
        return f"encoder.wiring.mix.{match[1]}"
    if match := re.fullmatch(r"layers\.(\d+)\.(\w+)\.(.+)", name):
        index = 2 * int(match[1]) + (match[2] == "ffn") if paired else match[1]
        inside = "" if match[3].startswith("norm") else "layer."
        return f"encoder.wiring.sublayers.{index}.{inside}{match[3]}"
    if name.startswith("embed."):
        return f"encoder.{name}" + (".weight" if name.count(".") == 1 else "")
    return "encoder.wiring.output_mix" if name == "output_mix" else name


def load(shared, file, architecture, shape, paired=True):
    golden = load_file(shared / "methods" / "golden" / f"{file}.safetensors")
    model = MaskedLanguageModel(Encoder(architecture, shape)).eval()
    weights = [name for name in golden if not name.startswith(("input", "expected", "rtd"))]
    model.load_state_dict({our_name(name, paired): golden[name] for name in weights})
    return model, golden


def outputs(model, golden):
    hidden = model.encoder(
        golden["input.ids"], golden["input.mask"].bool(), golden.get("input.segments")
    )
    return hidden, model.mlm(hidden, model.encoder.embed.token.weight, None)


def assert_close(found, expected):
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)


def assert_matches(model, golden):
    real = golden["input.mask"].bool()
    hidden, logits = outputs(model, golden)
    assert_close(hidden[real], golden["expected.hidden"][real])
    assert_close(logits[real], golden["expected.mlm_logits"][real])


@pytest.mark.parametrize("name", LTG_FILES)
def test_ltg_and_elc_bert(shared, name):
    assert_matches(*load(shared, LTG_FILES[name], zoo(name), LTG_SHAPE))


def test_relative_buckets(shared):
    _, golden = load(shared, "ltg_bert", zoo("ltg-bert"), LTG_SHAPE)
    assert (
        relative_buckets(torch.arange(-511, 512)).tolist()
        == golden["expected.relative_index"].tolist()
    )


def test_autobert_zero(shared):
    shape = Shape(width=16, heads=2, inner_width=32, vocab_size=64, max_length=48)
    assert_matches(*load(shared, "autobert_zero_thirdparty", zoo("autobert-zero"), shape))


def test_lv_bert_without_the_official_padding_leak(shared):
    kinds = {"C": "dynamic-conv", "A": "attention", "F": "feed-forward"}
    architecture = Architecture.parse({"layers": [kinds[letter] for letter in "CAFCFA"]})
    shape = Shape(
        width=32, heads=2, embedding_width=16, inner_width=64, vocab_size=64, max_length=48
    )
    model, golden = load(shared, "lv_bert", architecture, shape, paired=False)
    hidden, logits = outputs(model, golden)
    assert_close(hidden[0], golden["expected.hidden"][0])
    assert_close(logits[0], golden["expected.mlm_logits"][0])
    assert_close(hidden[1, :29], golden["expected.hidden_row1_unpadded"])

    head = ReplacedTokenHead(model.encoder)
    head.load_state_dict({name[4:]: golden[name] for name in golden if name.startswith("rtd.")})
    assert_close(head(hidden[0]), golden["expected.rtd_logits"][0])
