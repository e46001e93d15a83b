"""A job builds one or more artifacts in one process, and leaves a manifest for Snakemake."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from .artifacts import Artifact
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
        folders = [artifact.folder.as_posix() for artifact in self.artifacts]
        return f"{self.label}-{digest(folders)[:8]}"

    @property
    def manifest(self) -> Path:
        return self.manifests / self.stage / f"{self.name}.json"

    @property
    def finished(self) -> bool:
        return all(artifact.finished for artifact in self.artifacts)
