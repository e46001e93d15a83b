"""BERT against transformers, and the published shapes against their parameter counts."""

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from helpers import randomized, zoo
from layerlab.nn.costs import measure
from layerlab.nn.encoder import Encoder, count_parameters
from layerlab.nn.heads import MaskedLanguageModel
from layerlab.nn.spec import Architecture, Shape

SMALL, MEDIUM, BASE = ({"width": 64 * heads, "heads": heads} for heads in (4, 6, 12))


def transformers_weights(model):
    encoder, head = model.encoder, model.mlm
    modules = {
        "bert.embeddings.word_embeddings": encoder.embed.token,
        "bert.embeddings.position_embeddings": encoder.embed.position,
        "bert.embeddings.token_type_embeddings": encoder.embed.segment,
        "bert.embeddings.LayerNorm": encoder.embed.norm,
        "cls.predictions.transform.dense": head.dense,
        "cls.predictions.transform.LayerNorm": head.norm,
        "cls.predictions.decoder": encoder.embed.token,
    }
    sublayers = encoder.wiring.sublayers
    for block, (first, second) in enumerate(zip(sublayers[::2], sublayers[1::2], strict=True)):
        inside = {
            "attention.self.query": first.layer.q,
            "attention.self.key": first.layer.k,
            "attention.self.value": first.layer.v,
            "attention.output.dense": first.layer.out,
            "attention.output.LayerNorm": first.norm,
            "intermediate.dense": second.layer.up,
            "output.dense": second.layer.down,
            "output.LayerNorm": second.norm,
        }
        modules |= {f"bert.encoder.layer.{block}.{name}": module for name, module in inside.items()}
    weights = {
        f"{name}.{key}": value
        for name, module in modules.items()
        for key, value in module.state_dict().items()
    }
    return weights | dict.fromkeys(
        ["cls.predictions.bias", "cls.predictions.decoder.bias"], head.bias
    )


def test_bert_matches_transformers():
    from transformers import BertConfig, BertForMaskedLM

    torch.manual_seed(0)
    ours = randomized(
        MaskedLanguageModel(Encoder(zoo("bert"), Shape(width=32, heads=4, vocab_size=50, depth=3)))
    ).eval()
    config = BertConfig(
        vocab_size=50,
        hidden_size=32,
        num_hidden_layers=3,
        num_attention_heads=4,
        intermediate_size=128,
    )
    theirs = BertForMaskedLM(config).eval()
    theirs.load_state_dict(transformers_weights(ours))
    ids, segments = torch.randint(50, (2, 20)), torch.randint(2, (2, 20))
    mask = torch.arange(20) < torch.tensor([[20], [13]])
    expected = theirs(ids, attention_mask=mask.long(), token_type_ids=segments).logits
    torch.testing.assert_close(
        ours(ids, mask=mask, segments=segments)[mask], expected[mask], atol=1e-4, rtol=0
    )


@pytest.mark.parametrize(
    ("name", "size", "embedding_width", "expected"),
    [
        ("lv-bert", SMALL, 128, 12_525_856),
        ("lv-bert", MEDIUM, 128, 23_149_104),
        ("lv-bert", BASE, None, 100_171_104),
        ("electra", SMALL, 128, 13_483_008),
        ("electra", MEDIUM, 128, 25_315_968),
        ("bert", BASE, None, 108_891_648),
        ("autobert-zero", SMALL, None, 16_765_304),
        ("autobert-zero", BASE, None, 102_986_856),
    ],
)
def test_encoder_parameter_counts(name, size, embedding_width, expected):
    shape = Shape(**size, embedding_width=embedding_width, vocab_size=30522)
    with torch.device("meta"):
        assert count_parameters(Encoder(zoo(name), shape)) == expected


@pytest.mark.parametrize(
    ("name", "size", "vocab_size", "expected"),
    [
        ("ltg-bert", MEDIUM, 6144, 23_799_552),
        ("elc-bert", MEDIUM, 6144, 23_799_630),
        ("elc-bert-weighted-output", MEDIUM, 6144, 23_799_643),
        ("ltg-bert", BASE, 16384, 98_229_760),
        ("elc-bert", BASE, 16384, 98_229_838),
        ("elc-bert-weighted-output", BASE, 16384, 98_229_851),
        ("autobert-zero", SMALL, 30522, 16_862_130),
        ("autobert-zero", BASE, 30522, 103_609_506),
    ],
)
def test_parameter_counts_with_the_mlm_head(name, size, vocab_size, expected):
    assert measure(zoo(name), Shape(**size, vocab_size=vocab_size), 128).parameters == expected


def test_flops_match_torchs_own_count():
    formula = "matmul(q, matmul(transpose(k), matmul(cosine(q, k), v)))"
    architecture = Architecture.parse(
        {
            "layers": [
                {"type": "graph-attention", "formula": formula},
                "feed-forward",
                "gated-feed-forward",
            ]
        }
    )
    shape = Shape(width=32, heads=2, vocab_size=50)
    with FlopCounterMode(display=False) as counter:
        Encoder(architecture, shape)(torch.zeros(1, 24, dtype=torch.long))
    assert measure(architecture, shape, 24).flops * 24 == counter.get_total_flops()
