"""Every run's scores, from its stored predictions."""

import zlib
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..evaluate.metrics import METRICS, count
from ..study.artifacts import Artifact
from ..study.data_settings import Task
from ..study.plan import Plan
from .estimates import RESAMPLES, Estimate, resampling_weights

RUN_COLUMNS = ["model", "pretrain_seed", "seed", "task", "split", "metric", "value", "examples"]
RANGES = {"loss": (0, np.inf), "mcc": (-1, 1), "average": (-1, 1)}  # other metrics lie in [0, 1]


class Column(NamedTuple):
    task: str
    split: str
    metric: str


MLM_LOSS = Column("mlm", "test", "loss")
AVERAGE = Column("average", "dev", "average")


class Run(NamedTuple):
    model: str
    pretrain_seed: int | None
    seed: int | None


class Scores:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.estimates: dict[Column, dict[str, Estimate]] = defaultdict(dict)
        self.one_class_runs: dict[tuple[str, str], set[Run]] = defaultdict(set)  # by model and task
        self._rows: list[tuple[Any, ...]] = []
        self._score_language_modelling()
        for task in plan.study.tasks:
            for split in task.dev:
                self._score_task(task, split)
        for model in [*plan.entrants, "majority"] if plan.study.tasks else []:
            self.estimates[AVERAGE][model] = Estimate.average(
                [self.headline(model, task) for task in plan.study.tasks]
            )

    def headline(self, model: str, task: Task) -> Estimate:
        """The task's first metric, over its dev splits."""
        columns = [Column(task.name, split, task.metrics[0]) for split in task.dev]
        return Estimate.average([self.estimates[column][model] for column in columns])

    def runs(self) -> pd.DataFrame:
        return pd.DataFrame(self._rows, columns=RUN_COLUMNS).astype(
            {"pretrain_seed": "Int64", "seed": "Int64"}
        )

    def summary(self) -> pd.DataFrame:
        rows = []
        for column, by_model in self.estimates.items():
            for model, estimate in by_model.items():
                mean, margin = estimate.mean, estimate.margin()
                runs = min(np.isfinite(values).sum() for values in estimate.runs.values())
                ends = np.clip([mean - margin, mean + margin], *RANGES.get(column.metric, (0, 1)))
                rows.append((model, *column, mean, *ends, int(runs)))
        return pd.DataFrame(
            rows, columns=["model", *Column._fields, "mean", "ci_low", "ci_high", "runs"]
        )

    def _score_language_modelling(self) -> None:
        results = {}
        for model, entrant in self.plan.entrants.items():
            for seed, artifact in entrant.pretrained.items():
                if artifact.settings.recipe.objective != "mlm":
                    continue
                value, examples, resampled = np.nan, 0, np.full(RESAMPLES, np.nan)
                if artifact.facts["status"] == "trained":
                    rows = pd.read_parquet(artifact.folder / "test.parquet")[
                        ["loss", "masked_tokens"]
                    ].to_numpy()
                    sums = np.concatenate(
                        [weights @ rows for weights in resampling_weights(len(rows), 0)]
                    )
                    value, examples = artifact.facts["test_loss"], int(rows[:, 1].sum())
                    resampled = sums[:, 0] / sums[:, 1]
                results[Run(model, seed, None)] = value, examples, resampled
        self._record(MLM_LOSS, results)

    def _score_task(self, task: Task, split: str) -> None:
        data = self.plan.tasks[task.name]
        labels, classes = _labels(data, split), len(data.facts["classes"])
        predictions = {
            Run(
                model, pretrain_seed if entrant.pretrained else None, artifact.settings.seed
            ): _predictions(artifact, split)
            for model, entrant in self.plan.entrants.items()
            for (pretrain_seed, name), artifacts in entrant.finetuned.items()
            if name == task.name
            for artifact in artifacts
        }
        for run, predicted in predictions.items():
            if predicted is not None and len(np.unique(predicted)) == 1:
                self.one_class_runs[run.model, task.name].add(run)
        predictions[Run("majority", None, None)] = np.full(
            len(labels), np.bincount(_labels(data, "train")).argmax()
        )

        finished = {
            run: predicted for run, predicted in predictions.items() if predicted is not None
        }
        resampled = defaultdict(list)
        for weights in resampling_weights(len(labels), zlib.crc32(f"{task.name} {split}".encode())):
            for run, predicted in finished.items():
                counts = count(labels, predicted, classes, weights)
                for metric in task.metrics:
                    resampled[run, metric].append(METRICS[metric](counts))
        for metric in task.metrics:
            results = dict.fromkeys(predictions, (np.nan, len(labels), np.full(RESAMPLES, np.nan)))
            for run, predicted in finished.items():
                value = float(METRICS[metric](count(labels, predicted, classes)))
                results[run] = value, len(labels), np.concatenate(resampled[run, metric])
            self._record(Column(task.name, split, metric), results)

    def _record(self, column: Column, results: dict[Run, tuple[float, int, np.ndarray]]) -> None:
        """`results` holds each run's value, number of examples and resampled values."""
        self._rows += [
            (*run, *column, value, examples) for run, (value, examples, _) in results.items()
        ]
        for model in dict.fromkeys(run.model for run in results):
            runs = [run for run in results if run.model == model]
            checkpoints = len({run.pretrain_seed for run in runs})
            values = np.array([results[run][0] for run in runs]).reshape(checkpoints, -1)
            resampled = np.mean([results[run][2] for run in runs], 0)
            self.estimates[column][model] = Estimate({(model, column.task): values}, resampled)


def _labels(task: Artifact[Any], split: str) -> np.ndarray:
    return pd.read_parquet(task.folder / f"{split}.parquet", columns=["label"])["label"].to_numpy()


def _predictions(finetuned: Artifact[Any], split: str) -> np.ndarray | None:
    if finetuned.facts["status"] != "trained":
        return None
    table = pd.read_parquet(
        finetuned.folder / "predictions.parquet", filters=[("split", "==", split)]
    )
    return table["prediction"].to_numpy()
