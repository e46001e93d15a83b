import shutil
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest

from helpers import TOY_TASK, run, small_plan
from layerlab.data import toy_language
from layerlab.data.tokenizer import load_tokenizer
from layerlab.data.vocabulary import CLS, SEP
from layerlab.evaluate.examples import EncodedSplit
from layerlab.train.loop import Trainer

pytestmark = pytest.mark.usefixtures("workdir")


def runs(plan, task="toy"):
    return plan.entrants["ltg-bert"].finetuned[0, task]


def predictions(artifact):
    return pd.read_parquet(artifact.folder / "predictions.parquet")


def test_dev_labels_change_no_choice_and_no_prediction():
    examples = pd.DataFrame(
        [row for _, row in toy_language.task("topic", "train")], columns=["text", "label"]
    )
    examples[:400].to_csv("train.csv")
    found = []
    for shift in (0, 1):
        dev = examples[400:500]
        dev.assign(label=np.roll(dev["label"], shift)).to_csv("dev.csv")
        task = {"name": "toy", "train": "train.csv", "dev": "dev.csv"}
        (artifact,) = runs(
            run(small_plan(tasks=[task], finetune={"lr": [1e-7, 0.01], "epochs": 3}))
        )
        found.append((artifact.facts["lr"], artifact.facts["epoch"], predictions(artifact)))
    (lr, epoch, true), (other_lr, other_epoch, shifted) = found
    assert (lr, epoch) == (other_lr, other_epoch)
    assert lr == 0.01
    assert true["prediction"].equals(shifted["prediction"])
    assert (true["prediction"] == true["label"]).mean() > 0.8


def test_seeds_differ_and_only_the_best_keeps_its_weights():
    seeds = runs(run(small_plan(tasks=[TOY_TASK], finetune={"seeds": [0, 1, 2]})))
    assert len({tuple(predictions(artifact)["confidence"]) for artifact in seeds}) == 3
    (kept,) = [artifact for artifact in seeds if (artifact.folder / "weights.safetensors").exists()]
    assert kept.facts["held_back"] == max(artifact.facts["held_back"] for artifact in seeds)


def test_a_resumed_run_predicts_what_an_unbroken_one_does(monkeypatch, interrupt_at):
    monkeypatch.setenv("LAYERLAB_CHECKPOINT_SECONDS", "0")
    plan = run(small_plan(tasks=[TOY_TASK], finetune={"epochs": 3, "dropout": 0.1}))
    (artifact,) = runs(plan)
    unbroken = predictions(artifact)
    shutil.rmtree(artifact.folder)
    with interrupt_at(step=7):
        run(plan)
    with mock.patch.object(
        Trainer, "advance", autospec=True, side_effect=Trainer.advance
    ) as advance:
        run(plan)
    assert advance.call_count == 1  # the last of three epochs
    pd.testing.assert_frame_equal(predictions(artifact), unbroken, check_exact=True)


def test_truncation_keeps_both_texts_and_is_counted():
    plan = run(small_plan(), "corpus", "split", "tokenizer")
    rows = {"text": ["el " * 50 + "el", "el"], "second_text": ["la la", "la"], "label": [0, 1]}
    pd.DataFrame(rows).to_parquet("pairs.parquet")
    tokenizer = load_tokenizer(plan.tokenizer.folder)
    split = EncodedSplit(Path("pairs.parquet"), tokenizer, 8)
    el, la = tokenizer.encode("el la", add_special_tokens=False).ids
    assert split.ids[0].tolist() == [CLS, el, el, el, SEP, la, la, SEP]
    assert split.segments[0].tolist() == [0, 0, 0, 0, 0, 1, 1, 1]
    assert (split.truncated, split.lengths.tolist()) == (1, [8, 5])
