"""The leaderboard as people read it: one row a model, in order, with its ranks and its verdict."""

import math
from statistics import fmean
from typing import NamedTuple

from ..study.plan import Plan
from ..study.settings import CONTROLS
from .estimates import Estimate, beaten_by
from .scores import AVERAGE, MLM_LOSS, Column, Scores

METRIC_TITLES = {"mcc": "MCC", "accuracy": "acc.", "f1": "F1", "macro_f1": "macro F1"}


class Cell(NamedTuple):
    text: str = ""
    margin: str = ""
    value: float | None = None  # what the page sorts by
    rank: int | None = None


class Heading(NamedTuple):
    title: str
    detail: str


class Board:
    def __init__(self, plan: Plan, scores: Scores) -> None:
        self.plan, self.scores = plan, scores
        estimates = scores.estimates
        self.summaries = [column for column in (AVERAGE, MLM_LOSS) if column in estimates]
        self.columns = self.summaries + [
            column for column in estimates if column not in self.summaries
        ]
        self.better = {
            column: beaten_by(estimates[column], column != MLM_LOSS) for column in self.summaries
        }
        names = [*plan.entrants, *(["majority"] if plan.study.tasks else [])]
        self.models = self._in_order(self.summaries[0], names) if self.summaries else names

    def headings(self) -> list[Heading]:
        costs = [
            Heading("Params", "millions"),
            Heading("FLOPs", "M a token"),
            Heading("Tokens", "millions"),
            Heading("Time", "seconds"),
        ]
        return [*map(self._heading, self.columns), *costs]

    def rows(self) -> dict[str, list[Cell]]:
        return {
            model: [*(self._cell(column, model) for column in self.columns), *self._costs(model)]
            for model in self.models
        }

    def verdict(self) -> list[str]:
        """A sentence on the task average and one on the loss."""
        return [sentence for column in self.summaries if (sentence := self._verdict(column))]

    def _in_order(self, column: Column, models: list[str]) -> list[str]:
        def badness(model: str) -> float:
            if model not in self.better[column]:
                return math.inf
            return self.scores.estimates[column][model].mean * (1 if column == MLM_LOSS else -1)

        return sorted(models, key=badness)

    def _verdict(self, column: Column) -> str | None:
        order = self._in_order(column, list(self.better[column]))
        if not set(order) - set(CONTROLS):
            return None
        best, value = order[0], self._cell(column, order[0]).text
        what = "the lowest test loss" if column == MLM_LOSS else "the highest task average"
        tied = [model for model in order[1:] if best not in self.better[column][model]]
        if tied:
            return f"{best} has {what} ({value}), but cannot be told apart from {_listed(tied)}."
        if len(order) == 1:
            return f"{best} has a {what.split(maxsplit=2)[2]} of {value}."
        return f"{best} has {what} ({value}), and every other model is significantly behind."

    def _heading(self, column: Column) -> Heading:
        if column in self.summaries:
            return (
                Heading("Average", "of tasks") if column == AVERAGE else Heading("MLM loss", "test")
            )
        task = next(task for task in self.plan.study.tasks if task.name == column.task)
        split = f"{column.split} " if len(task.dev) > 1 else ""
        return Heading(task.title or task.name, split + METRIC_TITLES[column.metric])

    def _cell(self, column: Column, model: str) -> Cell:
        estimate: Estimate | None = self.scores.estimates[column].get(model)
        if estimate is None:
            return Cell()
        if math.isnan(estimate.mean):
            return Cell("failed")
        scale, digits = (1, 3) if column == MLM_LOSS else (100, 1)
        mean, margin = (f"{scale * x:z.{digits}f}" for x in (estimate.mean, estimate.margin()))
        rank = 1 + len(self.better[column][model]) if column in self.better else None
        return Cell(mean, margin, estimate.mean, rank)

    def _costs(self, model: str) -> list[Cell]:
        entrant = self.plan.entrants.get(model)
        facts = [artifact.facts for artifact in entrant.pretrained.values()] if entrant else []
        cells = []
        for key, unit, digits in [
            ("parameters", 1e6, 2),
            ("flops", 1e6, 2),
            ("tokens", 1e6, 1),
            ("seconds", 1, 0),
        ]:
            value = fmean(found[key] for found in facts) / unit if facts else None
            cells.append(Cell() if value is None else Cell(f"{value:,.{digits}f}", value=value))
        return cells


def _listed(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
