"""A job builds one or more artifacts in one process, and leaves a manifest for Snakemake."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..files import write_text
from .artifacts import FORMAT_VERSION, Artifact
from .digests import digest


@dataclass(frozen=True, eq=False)
class Job:
    label: str
    artifacts: tuple[Artifact[Any], ...]
    manifests: Path

    @property
    def stage(self) -> str:
        return self.artifacts[0].stage

    @cached_property
    def name(self) -> str:
        """Changes with any artifact's key, so a manifest that exists is never stale."""
        keys = [[artifact.settings_key, artifact.code_key] for artifact in self.artifacts]
        return f"{self.label}-{digest(keys)[:8]}"

    @property
    def manifest(self) -> Path:
        return self.manifests / self.stage / f"{self.name}.json"

    @property
    def finished(self) -> bool:
        return all(artifact.finished for artifact in self.artifacts)


class JobGraph:
    """Jobs by name, each after those that it needs."""

    def __init__(self, manifests: Path) -> None:
        self.manifests = manifests
        self.jobs: dict[str, Job] = {}
        self._maker: dict[Path, Job] = {}

    def add(self, label: str, *artifacts: Artifact[Any]) -> None:
        job = Job(label, artifacts, self.manifests)
        job = self.jobs.setdefault(job.name, job)
        self._maker.update({artifact.folder: job for artifact in artifacts})

    def needs(self, job: Job) -> list[Job]:
        inputs = [found for artifact in job.artifacts for found in artifact.inputs.values()]
        return list(dict.fromkeys(self._maker[found.folder] for found in inputs))


def write_manifest(path: Path, jobs: Iterable[Job]) -> None:
    folders = [artifact.folder.as_posix() for job in jobs for artifact in job.artifacts]
    write_text(path, json.dumps({"format": FORMAT_VERSION, "artifacts": folders}, indent=1))
