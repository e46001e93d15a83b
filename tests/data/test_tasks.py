from pathlib import Path

import pandas as pd
import pytest

from helpers import run, small_plan
from layerlab.errors import InputError

pytestmark = pytest.mark.usefixtures("workdir")
TRAIN = "text,label\n" + "".join(f"sentence {i % 90},{(2, 10)[i % 2]}\n" for i in range(100))


def task(train=TRAIN, dev="text,label\nx,10\n", **options):
    Path("train.csv").write_text(train)
    Path("dev.csv").write_text(dev)
    entry = {"name": "mine", "train": "train.csv", "dev": "dev.csv", **options}
    return run(small_plan(tasks=[entry]), "task").tasks["mine"]


def table(artifact, split):
    return pd.read_parquet(artifact.folder / f"{split}.parquet")


def test_the_held_back_slice_shares_no_text_with_training():
    artifact = task()
    train, held_back = table(artifact, "train"), table(artifact, "held_back")
    assert len(train) + len(held_back) == 100
    assert len(held_back) >= 10
    assert not set(train["text"]) & set(held_back["text"])
    assert task(max_train=30).facts["examples"] == {
        "train": 30,
        "dev": 1,
        "held_back": len(held_back),
    }


def test_labels_sort_by_value_and_unlabelled_rows_are_counted_out():
    artifact = task(dev="text,label\nx,10.0\ny,-1\nz, 2\n")
    assert artifact.facts["classes"] == ["2", "10"]
    assert table(artifact, "dev").to_numpy().tolist() == [["x", 1], ["z", 0]]
    assert artifact.facts["unlabelled"] == {"train": 0, "dev": 1}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"dev": "text,label\nx,2\ny,7\n"}, r"dev.csv, line 3: label '7' is none of the classes"),
        ({"dev": "text,label\nx,\n"}, "line 2: no label"),
        ({"dev": "text,label\nx,2\n,10\n"}, "line 3: expected text"),
        (
            {"train": "text,label\nx,yes\ny,no\nz,Yes\n"},
            "line 4: label 'Yes' is also spelled 'yes'",
        ),
        ({"dev": "text,label\nx,-1\n"}, "dev has no labelled examples"),
        ({"train": "text,label\nx,10\ny,10\n"}, "the same label"),
    ],
)
def test_bad_tasks_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        task(**changes)


@pytest.mark.parametrize(
    ("name", "train_rows", "dev_counts"),
    [
        ("cola", 8551, {"dev": [322, 721]}),
        ("mrpc", 3668, {"dev": [129, 279]}),
        ("rte", 2490, {"dev": [146, 131]}),
        ("mnli", 51069, {"matched": [3479, 3123, 3213], "mismatched": [3463, 3129, 3240]}),
    ],
)
def test_real_glue_files_lose_no_row(shared, name, train_rows, dev_counts):
    artifact = run(small_plan(tasks=[name], glue_dir=str(shared / "data" / "glue")), "task").tasks[
        name
    ]
    assert len(table(artifact, "train")) + len(table(artifact, "held_back")) == train_rows
    for split, counts in dev_counts.items():
        assert table(artifact, split)["label"].value_counts().sort_index().tolist() == counts


def test_minus_one_can_be_a_class_and_overlap_with_dev_is_counted():
    train = TRAIN.replace(",2\n", ",-1\n")
    artifact = task(train, "text,label\nsentence 0,-1\nnew,10\n", classes=[-1, 10])
    assert table(artifact, "dev")["label"].tolist() == [0, 1]
    assert artifact.facts["also_in_train"] == {"dev": 1}


def test_given_column_names_never_make_a_header_an_example():
    assert task(TRAIN.replace("text,label", "Text,Label"), columns=["text", "label"]).facts[
        "classes"
    ] == ["2", "10"]
