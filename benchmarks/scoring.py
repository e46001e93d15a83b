"""Racing against a full pass of every candidate, on a study's trained supernet.

    python benchmarks/scoring.py results/laptop/study.yaml search-lv --candidates 300

Each scorer drives a search of its own. Their rounds take turns, so that they meet the same load on
the machine. Then each one's best candidate is scored in full.
"""

import time
from collections.abc import Sequence
from pathlib import Path

import torch
import typer

from layerlab.nn.spec import Architecture
from layerlab.search.candidates import Candidate, Score, ranked
from layerlab.search.cap import CostCap
from layerlab.search.evolve import evolve
from layerlab.search.racing import race, score_fully
from layerlab.search.sharing import FrozenSupernet
from layerlab.search.supernet import Supernet
from layerlab.study.load import load_study, read_mapping
from layerlab.study.plan import Plan


def main(study: Path, search: str, candidates: int = 300, threads: int = 1) -> None:
    torch.set_num_threads(threads)
    artifact = Plan(load_study(read_mapping(study))).searches[search]
    trained = artifact.inputs["supernet"]
    if not trained.finished:
        raise SystemExit(f"run {study} first")
    supernet, settings = Supernet(trained), artifact.settings
    store, kind = supernet.store, settings.scoring.fitness
    batches = FrozenSupernet(supernet, settings.scoring).batches
    cap = CostCap(settings.cap, artifact.inputs, supernet.shape, supernet.recipe.length)
    evolution = settings.evolution.model_copy(update={"candidates": candidates})

    def in_full(architectures: Sequence[Architecture], _: int) -> list[Score]:
        return [score_fully(store, found, batches, kind) for found in architectures]

    def raced(architectures: Sequence[Architecture], _: int) -> list[Score]:
        return race(store, architectures, batches, kind)

    scorers = {"full pass": in_full, "racing": raced}
    histories: dict[str, list[Candidate]] = {name: [] for name in scorers}
    searches = {
        name: evolve(supernet.space, evolution, scorers[name], cap.allows, histories[name])
        for name in scorers
    }
    seconds = dict.fromkeys(scorers, 0.0)
    with supernet.device.autocast():
        while searches:
            for name in list(searches):
                started = time.perf_counter()
                if next(searches[name], None) is None:
                    del searches[name]
                seconds[name] += time.perf_counter() - started
        for name, history in histories.items():
            (best,) = in_full([ranked(history)[0].architecture], 0)
            print(f"{name}: {seconds[name]:.1f} s, winner's error {best.error:.4f}")
    print(f"ratio: {seconds['full pass'] / seconds['racing']:.2f}")


if __name__ == "__main__":
    typer.run(main)
