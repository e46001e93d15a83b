"""Figures as SVG markup, for embedding in the page."""

import io
import re
from typing import Any, cast

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

# Okabe and Ito's colours, which stay distinct with colour blindness.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333"]
DASHES = ["-", "--", ":", "-."]
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "layerlab",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#ebebeb",
    "legend.frameon": False,
    "legend.fontsize": 8,
}


def _axes(x_label: str, y_label: str) -> Axes:
    return Figure(figsize=(5, 3.4), layout="constrained").add_subplot(
        xlabel=x_label, ylabel=y_label
    )


def _svg(axes: Axes) -> str:
    lines = {str(line.get_label()): line for line in axes.lines}
    axes.legend(lines.values(), lines.keys())
    text, figure = io.StringIO(), cast(Figure, axes.figure)
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
    )
    markup = text.getvalue()
    return re.sub(r"<style.*?</style>", "", markup[markup.index("<svg") :], flags=re.DOTALL)


@mpl.rc_context(STYLE)
def learning_curves(curves: pd.DataFrame, x: str) -> str:
    axes = _axes(f"training {x}", "loss on the search split")
    for index, (model, runs) in enumerate(curves.groupby("model", sort=False)):
        colour, dash = COLOURS[index % len(COLOURS)], DASHES[index // len(COLOURS) % len(DASHES)]
        for _, run in runs.groupby("pretrain_seed"):
            axes.plot(run[x], run["val_loss"], color=colour, linestyle=dash, label=model)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return _svg(axes)


@mpl.rc_context(STYLE)
def search_progress(candidates: pd.DataFrame, fitness: str) -> str:
    axes = _axes("candidates scored", f"best inherited {fitness} so far")
    for colour, (name, found) in zip(
        COLOURS, candidates.groupby("search", sort=False), strict=False
    ):
        best = found["fitness"].cummin() if fitness == "loss" else found["fitness"].cummax()
        axes.plot(found["candidate"] + 1, best, drawstyle="steps-post", color=colour, label=name)
    return _svg(axes)


@mpl.rc_context(STYLE)
def pareto_front(candidates: pd.DataFrame, fitness: str, cost: str) -> str:
    axes = _axes("parameters" if cost == "parameters" else "FLOPs a token", f"inherited {fitness}")
    for colour, (name, found) in zip(
        COLOURS, candidates.groupby("search", sort=False), strict=False
    ):
        front = found[found["pareto"]].sort_values(cost)
        axes.scatter(found[cost], found["fitness"], s=4, color=colour, alpha=0.25, linewidths=0)
        axes.plot(
            front[cost],
            front["fitness"],
            "o-",
            drawstyle="steps-post",
            markersize=3,
            color=colour,
            label=name,
        )
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return _svg(axes)


@mpl.rc_context(STYLE)
def fidelity(table: pd.DataFrame, fitness: str) -> str:
    axes = _axes(f"inherited {fitness}", "loss when trained from scratch")
    for colour, (learned, found) in zip(COLOURS, table.groupby("learned"), strict=False):
        label = "learned" if learned else "stayed on the plateau"
        axes.plot(found["fitness"], found["loss"], "o", markersize=4, color=colour, label=label)
    return _svg(axes)
