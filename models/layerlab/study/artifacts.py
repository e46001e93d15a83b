"""Artifacts: folders named after everything that their content depends on."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from ..errors import InputError
from .digests import Digests, digest
from .stages import STAGES

FORMAT_VERSION = 1
RECORD = "artifact.json"  # written last, so it marks the artifact as finished
LOCK = ".lock"

StageSettings = TypeVar("StageSettings", bound=BaseModel)


def check_format(record: dict[str, Any], where: Path) -> dict[str, Any]:
    if record["format"] > FORMAT_VERSION:
        raise InputError(f"{where} was written by a newer layerlab; upgrade to read it")
    return record


@dataclass(frozen=True)
class Stored:
    """A finished artifact, as its own record describes it."""

    folder: Path

    @cached_property
    def record(self) -> dict[str, Any]:
        if not (self.folder / RECORD).exists():
            raise InputError(f"{self.folder} has not been made; run its study")
        return check_format(json.loads((self.folder / RECORD).read_bytes()), self.folder)

    @property
    def stage(self) -> str:
        return self.record["stage"]

    @property
    def settings(self) -> dict[str, Any]:
        return self.record["settings"]

    @property
    def facts(self) -> dict[str, Any]:
        """What its stage found."""
        return self.record["facts"]

    def input(self, role: str) -> "Stored":
        return Stored(Path(self.record["inputs"][role]["folder"]))


@dataclass(frozen=True, eq=False)
class Artifact(Generic[StageSettings]):
    stage: str
    label: str
    settings: StageSettings
    inputs: Mapping[str, "Artifact[Any]"]
    settings_key: str  # of its settings, its files' content and its inputs' settings keys
    code_key: str  # of its stage's code and its inputs' code keys
    older_name: str | None = None  # of a folder that holds the same under another label

    @cached_property
    def folder(self) -> Path:
        name = self.older_name or f"{self.label}-{self.settings_key}-{self.code_key}"
        return STAGES[self.stage].root / self.stage / name

    @property
    def finished(self) -> bool:
        return (self.folder / RECORD).exists()

    @property
    def stored(self) -> Stored:
        return Stored(self.folder)

    @property
    def record(self) -> dict[str, Any]:
        return self.stored.record

    @property
    def facts(self) -> dict[str, Any]:
        return self.stored.facts


def _folders_by_settings(stage: str) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for record in (STAGES[stage].root / stage).glob(f"*-*-*/{RECORD}"):
        found[record.parent.name.split("-")[-2]].append(record.parent)
    return found


class ArtifactNamer:
    """Works out the keys."""

    def __init__(self, digests: Digests, accept_older_code: bool) -> None:
        self.digests, self.accept_older_code = digests, accept_older_code
        self.folders = cache(_folders_by_settings)

    def __call__(
        self,
        stage: str,
        label: str,
        settings: StageSettings,
        inputs: Mapping[str, Artifact[Any]],
        plugins: Sequence[Path] = (),
    ) -> Artifact[StageSettings]:
        try:
            described = json.dumps(settings.model_dump(), sort_keys=True, default=self._content)
        except TypeError:
            raise InputError(f"{stage} {label}: a mapping has a key that is not a name") from None
        settings_key = digest(
            [stage, described, {role: artifact.settings_key for role, artifact in inputs.items()}]
            + [self.digests.source(plugin) for plugin in plugins]
        )[:12]
        code = self.digests.code(STAGES[stage].module)
        code_key = digest([code, {role: artifact.code_key for role, artifact in inputs.items()}])[
            :8
        ]
        artifact = Artifact(stage, label, settings, inputs, settings_key, code_key)
        if artifact.finished:
            return artifact
        same = [
            folder
            for folder in self.folders(stage)[settings_key]
            if self.accept_older_code or folder.name.endswith(code_key)
        ]
        if not same:
            return artifact
        name = max(same, key=lambda folder: (folder / RECORD).stat().st_mtime).name
        return replace(artifact, code_key=name.rpartition("-")[2], older_name=name)

    def _content(self, value: object) -> object:
        if isinstance(value, Path):  # the suffix says how the bytes are read
            return [value.suffixes[-2:], self.digests.data(value)]
        return str(value)
