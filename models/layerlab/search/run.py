"""The search stage: evolve on inherited fitness, rescore the finalists, write the winner."""

import math
import time
from typing import Any

from ..data.parquet import write_table
from ..nn.costs import measure
from ..progress import Progress
from ..study.artifacts import Artifact
from ..study.stages import SearchStage
from ..train.checkpoints import ResumePoint
from ..train.models import ARCHITECTURE_FILE, write_architecture
from .candidates import Candidate, candidate_table, fitness, ranked
from .cap import CostCap
from .evolve import evolve
from .sharing import SHARINGS
from .supernet import Supernet


def build(artifact: Artifact[SearchStage]) -> dict[str, Any]:
    started, settings = time.perf_counter(), artifact.settings
    evolution, kind = settings.evolution, settings.scoring.fitness
    supernet = Supernet(artifact.inputs["supernet"])
    sharing = SHARINGS[settings.scoring.sharing](supernet, settings.scoring)
    cap = CostCap(settings.cap, artifact.inputs, supernet.shape, supernet.recipe.length)

    history: list[Candidate] = []
    resume = ResumePoint(artifact.folder, "search")
    if saved := resume.load():
        weights, notes = saved
        supernet.store.load_state_dict(weights, strict=False)
        history, started = (
            [Candidate.from_data(data) for data in notes["history"]],
            started - notes["seconds"],
        )
    progress = Progress(artifact.label, evolution.candidates, "candidates", len(history))
    for _ in evolve(supernet.space, evolution, sharing.score_round, cap.allows, history):
        notes = {
            "history": [candidate.to_data() for candidate in history],
            "seconds": time.perf_counter() - started,
        }
        resume.save(sharing.changed_weights(), notes)
        progress.update(
            len(history), f"best {kind} {fitness(ranked(history)[0].score.error, kind):.3f}"
        )

    # Written-back weights favour late candidates, so finalists all start from the supernet's.
    rescored = {
        finalist.architecture: sharing.score_after_training(
            finalist.architecture, sharing.first_weights, evolution.finalist_steps
        ).error
        for finalist in ranked(history)[: evolution.finalists]
    }
    winner = min(rescored, key=rescored.__getitem__)
    write_architecture(artifact.folder / ARCHITECTURE_FILE, winner)
    costs = [measure(candidate.architecture, cap.shape, cap.length) for candidate in history]
    write_table(
        artifact.folder / "candidates.parquet",
        candidate_table(history, costs, rescored, kind, cap.cost),
    )
    return {
        "candidates": len(history),
        "max_cost": cap.limit if math.isfinite(cap.limit) else None,
        "seconds": time.perf_counter() - started,
    }
