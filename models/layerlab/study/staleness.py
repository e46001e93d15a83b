"""Finished artifacts whose input has been made again since, with other content.

Keys cannot see this: a URL may serve new text, and a search may end differently on other hardware.
"""

from collections.abc import Iterable
from typing import Any

from ..errors import InputError
from .artifacts import Artifact
from .jobs import Job


def refuse_stale(wanted: Iterable[Job], study: Iterable[Job]) -> None:
    """Finished work is never overwritten, so the user is told what to remove."""
    if not any(_is_outdated(artifact) for job in wanted for artifact in job.artifacts):
        return
    stale: set[str] = set()
    for artifact in (artifact for job in study for artifact in job.artifacts if artifact.finished):
        if _is_outdated(artifact) or stale & {
            str(found.folder) for found in artifact.inputs.values()
        }:
            stale.add(str(artifact.folder))
    raise InputError(
        "these results were made from an input that has been made again since, with other content. "
        "Move or delete them to have them made again too:\n" + "\n".join(sorted(stale))
    )


def _is_outdated(artifact: Artifact[Any]) -> bool:
    return artifact.finished and any(
        found.finished and found.record["content"] != artifact.record["inputs"][role]["content"]
        for role, found in artifact.inputs.items()
    )
