"""The fit stage: refuse tasks that are too long for an outside model, before any training."""

from typing import Any

from ..errors import InputError
from ..study.artifacts import Artifact
from ..study.stages import FitStage


def build(artifact: Artifact[FitStage]) -> dict[str, Any]:
    limit = artifact.inputs["model"].facts["max_length"]
    if artifact.settings.longest > limit:
        raise InputError(f"model {artifact.label} takes {limit} tokens at most; lower `max_length`")
    return {}
