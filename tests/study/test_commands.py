"""init, check, show and clean."""

import re
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock

from helpers import ROOT, layerlab, small_plan, write_study
from layerlab.data import toy_language
from layerlab.errors import InputError

pytestmark = pytest.mark.usefixtures("workdir")


def test_the_starter_study_passes_its_check_and_is_never_overwritten():
    Path("texts").mkdir()
    Path("texts/a.txt").write_text("\n".join(toy_language.corpus(600)))
    rows = [row for _, row in toy_language.task("topic", "train")]
    pd.DataFrame(rows, columns=["text", "label"]).to_csv("train.csv")
    layerlab("init")
    output = layerlab("check", "my.yaml")
    assert "Task mine: 3 classes" in output
    assert re.search(r"pretrain +\d+ \w+\n +finetune +\d+ \w+\n.*roughly \d+ \w+ on", output)
    assert not Path("results/_artifacts/pretrain").exists()
    with pytest.raises(InputError, match="exists"):
        layerlab("init")


@pytest.mark.parametrize(
    ("name", "body", "message"),
    [
        ("narrow", "return self.out(x)[:, :1]", r"turns the shape \[3, 7, 16\] into \[3, 1, 16\]"),
        ("broken", "return self.out(x.mT)", "layer 'broken' fails: RuntimeError"),
        ("leaky", "return self.out(x).flip(1)", "depends on padding"),
        ("unloadable", "pass\n1 / 0", r"plugin\.py, line 10: ZeroDivisionError"),
    ],
)
def test_check_names_a_plugins_fault(name, body, message):
    Path("plugin.py").write_text(
        "import torch\nfrom layerlab.nn.layers import LAYERS, Layer\n"
        f"@LAYERS.register('{name}')\nclass Mine(Layer):\n"
        "    def __init__(self, shape):\n        super().__init__()\n"
        "        self.out = torch.nn.Linear(shape.width, shape.width)\n"
        f"    def forward(self, x, context):\n        {body}\n"
    )
    Path("net.yaml").write_text(f"layers: [{name}]")
    with pytest.raises(InputError, match=message):
        layerlab("check", write_study(models="net.yaml", plugins="plugin.py"))


def test_show_gives_formulas_and_the_published_parameter_count(monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    assert "softmax((Q (-logsigmoid(K)ᵀ))/√d) Q" in layerlab("show", "autobert-zero")
    assert "109,514,298" in layerlab("show", "bert", "--size", "base", "--vocab-size", 30522)
    examples = ROOT / "docs" / "examples"
    assert "pooling" in layerlab(
        "show", examples / "pool-bert.yaml", "--plugin", examples / "pooling.py"
    )


def test_clean_removes_only_what_no_study_needs_and_no_job_holds():
    def weights(tokens):
        return small_plan(pretrain={"tokens": tokens}).entrants["ltg-bert"].pretrained[0]

    for name, tokens, stage in [
        ("small", 2560, "all"),
        ("small", 2816, "pretrain"),
        ("small", 3072, "pretrain"),
        ("small", 3328, "all"),  # its latest finished run
        ("small", 3584, "pretrain"),  # and one under way
        ("other", 2816, "pretrain"),
    ]:
        layerlab("stage", write_study(name=name, pretrain={"tokens": tokens}), stage)
    assert "--delete` frees" in layerlab("clean")
    assert weights(2560).finished
    with FileLock(weights(3072).folder / ".lock"):
        layerlab("clean", "--delete")
    kept = [tokens for tokens in range(2560, 3585, 256) if weights(tokens).folder.exists()]
    assert kept == [2816, 3072, 3328, 3584]
    layerlab("export", write_study(), "ltg-bert", "exported")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"size": {"width": 16384, "depth": 500}}, "parameters do not fit"),
        ({"searches": [{"space": "lv", "max_cost": 1000}]}, "raise `max_cost`"),
    ],
)
def test_what_cannot_fit_is_refused_before_training(changes, message):
    with pytest.raises(InputError, match=message):
        layerlab("stage", write_study(**changes), "all")
    assert not Path("results/_artifacts/supernet").exists()
