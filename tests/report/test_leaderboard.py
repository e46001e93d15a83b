import re
from contextlib import chdir

import pandas as pd
import pytest
from sklearn.metrics import matthews_corrcoef

from helpers import TOY_TASK, run, small_plan
from layerlab.report.leaderboard import write_leaderboard

pytestmark = pytest.mark.xdist_group("leaderboard")
TITLE = r"<b>50% & {x}|\y</b>"


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    def variant(name, **pretrain):
        return {"architecture": "bert", "name": name, "pretrain": pretrain}

    pairs = {
        "name": "claim",
        "generated": "claim",
        "text": ["a", "b"],
        "dev": {"short": "dev", "long": "long-dev"},
    }
    with chdir(tmp_path_factory.mktemp("study")):
        plan = small_plan(
            models=[
                "elc-bert",
                variant("stuck", lr=1e-7),
                variant("blown", lr=1e30),
                variant("my_rtd", objective="rtd"),
            ],
            tasks=[TOY_TASK | {"title": TITLE, "metrics": ["mcc", "accuracy"]}, TOY_TASK | pairs],
            pretrain={"seeds": [0, 1]},
            finetune={"seeds": [0, 1], "epochs": 1},
        )
        write_leaderboard(run(plan))
        yield plan


def table(plan, name):
    return pd.read_parquet(plan.results / f"{name}.parquet")


def text(plan, suffix):
    return (plan.results / f"leaderboard.{suffix}").read_text()


def test_tables_have_the_documented_columns(plan):
    for name, columns in {
        "leaderboard": "model task split metric mean ci_low ci_high runs",
        "scores": "model pretrain_seed seed task split metric value examples",
        "pretraining": "model pretrain_seed step tokens seconds val_loss",
    }.items():
        assert list(table(plan, name)) == columns.split()


def test_scores_come_from_the_stored_predictions(plan):
    predictions = pd.read_parquet(
        plan.entrants["elc-bert"].finetuned[1, "toy"][0].folder / "predictions.parquet"
    )
    row = table(plan, "scores").query(
        "model == 'elc-bert' and pretrain_seed == 1 and seed == 0 and metric == 'mcc'"
    )
    assert row["value"].item() == pytest.approx(
        matthews_corrcoef(predictions["label"], predictions["prediction"])
    )
    assert row["examples"].item() == 400


def test_the_average_counts_each_tasks_headline_once(plan):
    board = table(plan, "leaderboard").set_index(["model", "task", "split", "metric"])
    means = board["mean"]["elc-bert"]
    expected = (means["toy", "dev", "mcc"] + means["claim"].mean()) / 2
    assert means["average", "dev", "average"] == pytest.approx(expected)
    assert board["runs"]["elc-bert", "average", "dev", "average"] == 4
    assert board["mean"]["majority", "toy", "dev", "mcc"] == 0


def test_intervals_stay_within_their_metrics_range(plan):
    accuracy = table(plan, "leaderboard").query("metric == 'accuracy'").dropna()
    assert accuracy["ci_low"].between(0, accuracy["mean"]).all()
    assert accuracy["ci_high"].between(accuracy["mean"], 1).all()


def test_a_discriminator_and_the_controls_show_no_mlm_loss(plan):
    assert set(table(plan, "leaderboard").query("task == 'mlm'")["model"]) == {
        "elc-bert",
        "stuck",
        "blown",
    }
    assert table(plan, "pretraining").query("model == 'my_rtd'")["val_loss"].isna().all()


def test_failures_are_shown(plan):
    markdown = text(plan, "md")
    assert "| blown | failed | failed |" in markdown
    assert "**blown**: pretraining diverged at step" in markdown
    assert "**stuck**: stayed on the unigram plateau" in markdown


def test_users_text_stays_text_and_the_page_is_self_contained(plan):
    assert "&lt;b&gt;50% &amp; {x}|\\y&lt;/b&gt;" in text(plan, "html")
    assert TITLE not in text(plan, "html")
    assert r"\<b\>50% \& {x}\|\\y\</b\>" in text(plan, "md")
    assert r"50\% \& \{x\}\textbar{}\textbackslash{}y" in text(plan, "tex")
    assert r"my\_rtd" in text(plan, "tex")
    assert not re.search(r'(src|href)="[^#]', text(plan, "html"))
