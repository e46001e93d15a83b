from pathlib import Path

import pandas as pd
import pytest

from helpers import run, small_plan
from layerlab.data import toy_language
from layerlab.errors import InputError

pytestmark = pytest.mark.usefixtures("workdir")
TRAIN = "text,label\n" + "".join(f"sentence {i % 90},{(2, 10)[i % 2]}\n" for i in range(100))


def task(train=TRAIN, dev="text,label\nx,10\n", **options):
    Path("train.csv").write_text(train)
    entry = {"name": "mine", "train": "train.csv", **options}
    if dev:
        Path("dev.csv").write_text(dev)
        entry["dev"] = "dev.csv"
    return run(small_plan(tasks=[entry]), "task").tasks["mine"]


def table(artifact, split):
    return pd.read_parquet(artifact.folder / f"{split}.parquet")


def test_the_held_back_slice_shares_no_text_with_training():
    artifact = task()
    train, held_back = table(artifact, "train"), table(artifact, "held_back")
    assert len(train) + len(held_back) == 100
    assert len(held_back) == pytest.approx(10, abs=1)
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
        ({"train": "text,label\nx,1\ny,2.5\n"}, "line 3: label '2.5' is a fraction"),
        ({"dev": 'text,label\nx,"1,000"\n', "regression": True}, "line 2: expected a number"),
        ({"dev": None, "group": "label"}, "too few distinct training examples or groups"),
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


def test_a_made_dev_split_keeps_the_classes_proportions():
    labels = ["common"] * 170 + ["rare"] * 28 + ["single"]
    rows = "".join(f"text {index},{label}\n" for index, label in enumerate(labels))
    artifact = task("text,label\n" + rows, dev=None)
    assert table(artifact, "dev")["label"].value_counts().to_dict() == {0: 34, 1: 6}
    assert sum(artifact.facts["examples"].values()) == 199
    assert 2 in set(table(artifact, "train")["label"])


def test_no_group_and_no_repeated_text_is_split_up():
    rows = [f"by {index % 40} no {index},{index % 3},author{index % 40}\n" for index in range(400)]
    rows += [f"by {index} no {index},0,copier{index}\n" for index in range(40)]
    artifact = task("text,label,author\n" + "".join(rows), dev=None, group="author")
    authors = [
        set(table(artifact, split)["text"].str.split().str[1])
        for split in artifact.facts["examples"]
    ]
    assert sorted(map(len, authors)) == [3, 8, 29]


@pytest.mark.parametrize(("other", "unlabelled"), [("2.5", 1), ("-2.5", 0)])
def test_minus_one_is_a_target_only_among_other_negative_ones(other, unlabelled):
    artifact = task(f"{TRAIN}a,{other}\nb,-1\n", regression=True)
    assert artifact.facts["unlabelled"]["train"] == unlabelled


def test_dev_and_test_text_that_stands_in_the_corpus_is_counted():
    quoted = "la casa es el mar , and this sentence is long enough to be no accident"
    Path("corpus.txt").write_text("\n".join([*toy_language.corpus(300), f"He said {quoted} ."]))
    Path("train.csv").write_text(TRAIN)
    Path("dev.tsv").write_text(f"text\tlabel\n{quoted}\t2\n{quoted} at all\t2\nel\t10\n")
    entry = {"name": "mine", "train": "train.csv", "dev": "dev.tsv", "test": "train.csv"}
    corpus = [{"generated": 600}, {"path": "corpus.txt", "into": "train"}]
    plan = small_plan(tasks=[entry], corpus=corpus)
    run(plan, "corpus", "split", "tokenizer", "tokens", "task", "overlap")
    assert plan.overlaps["mine"].facts["also_in_corpus"] == {"dev": 1, "test": 0}
    assert plan.tasks["mine"].facts["also_in_train"] == {"dev": 0, "test": 100}


def test_many_small_classes_together_fill_the_splits_set_aside():
    artifact = task("text,label\n" + "".join(f"t{i},{i % 100}\n" for i in range(400)), dev=None)
    assert artifact.facts["examples"] == {"train": 288, "dev": 80, "held_back": 32}
