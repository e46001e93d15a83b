"""The sample stage: fresh random candidates for the fidelity check."""

from functools import partial
from random import Random
from typing import Any

from ..errors import InputError
from ..study.artifacts import Artifact
from ..study.stages import SampleStage
from ..train.models import shape_of, write_architecture
from .cap import CostCap
from .evolve import ATTEMPTS_PER_RANDOM_DRAW, draw_new
from .spaces import SearchSpace


def build(artifact: Artifact[SampleStage]) -> dict[str, Any]:
    settings = artifact.settings
    space = SearchSpace(settings.space, settings.size.depth)
    cap = CostCap(settings.cap, artifact.inputs, shape_of(settings), settings.length)
    sample = partial(space.sample, Random(f"{settings.space.seed} fidelity"))
    drawn = draw_new(sample, settings.count, ATTEMPTS_PER_RANDOM_DRAW, set(), cap.allows)
    if len(drawn) < settings.count:
        raise InputError(
            f"found only {len(drawn)} different candidates within the cap; lower `fidelity`"
        )
    for index, architecture in enumerate(drawn):
        write_architecture(artifact.folder / f"{index}.yaml", architecture)
    return {"count": settings.count}
