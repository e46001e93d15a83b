"""Artifacts: folders named after everything that their content depends on."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from ..errors import InputError
from .digests import Digests, digest
from .stages import STAGES

FORMAT_VERSION = 1
RECORD = "artifact.json"  # written last, so it marks the artifact as finished

StageSettings = TypeVar("StageSettings", bound=BaseModel)


@dataclass(frozen=True, eq=False)
class Artifact(Generic[StageSettings]):
    stage: str
    label: str
    settings: StageSettings
    inputs: Mapping[str, "Artifact[Any]"]
    settings_key: str  # of its settings, its files' content and its inputs' settings keys
    code_key: str  # of its stage's code and its inputs' code keys

    @property
    def folder(self) -> Path:
        name = f"{self.label}-{self.settings_key}-{self.code_key}"
        return STAGES[self.stage].root / self.stage / name

    @property
    def finished(self) -> bool:
        return (self.folder / RECORD).exists()

    @property
    def record(self) -> dict[str, Any]:
        """What produced the artifact, and under `facts` what its stage found."""
        if not self.finished:
            raise InputError(f"{self.stage} {self.label} has not been run for these settings")
        record = json.loads((self.folder / RECORD).read_bytes())
        if record["format"] > FORMAT_VERSION:
            raise InputError(f"{self.folder} was written by a newer layerlab; upgrade to read it")
        return record

    @property
    def facts(self) -> dict[str, Any]:
        return self.record["facts"]


class ArtifactNamer:
    """Works out the keys."""

    def __init__(self, digests: Digests, accept_older_code: bool) -> None:
        self.digests, self.accept_older_code = digests, accept_older_code

    def __call__(
        self,
        stage: str,
        label: str,
        settings: StageSettings,
        inputs: Mapping[str, Artifact[Any]],
        plugins: Sequence[Path] = (),
    ) -> Artifact[StageSettings]:
        described = json.dumps(settings.model_dump(), sort_keys=True, default=self._content)
        settings_key = digest(
            [stage, described, {role: artifact.settings_key for role, artifact in inputs.items()}]
            + [self.digests.source(plugin) for plugin in plugins]
        )[:12]
        code = self.digests.code(STAGES[stage].module)
        code_key = digest([code, {role: artifact.code_key for role, artifact in inputs.items()}])[
            :8
        ]
        artifact = Artifact(stage, label, settings, inputs, settings_key, code_key)
        if self.accept_older_code and not artifact.finished:
            older = artifact.folder.parent.glob(f"{label}-{settings_key}-*/{RECORD}")
            if newest := max(older, key=lambda record: record.stat().st_mtime, default=None):
                code_key = newest.parent.name.rpartition("-")[2]
                return Artifact(stage, label, settings, inputs, settings_key, code_key)
        return artifact

    def _content(self, value: object) -> object:
        if isinstance(value, Path):  # the suffix says how the bytes are read
            return [value.suffixes[-2:], self.digests.data(value)]
        return str(value)
