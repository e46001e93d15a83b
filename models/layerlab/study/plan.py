"""Every artifact and job of a study, worked out without running or importing any stage."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from .artifacts import Artifact, ArtifactNamer, StageSettings
from .data_settings import Source, Task, TaskData
from .digests import Digests, digest
from .fields import Settings
from .inputs import corpus_files, read_architecture
from .jobs import Job
from .load import PACKAGE
from .recipes import training_for
from .search_settings import Cap, Evolution, Scoring, Search, Space
from .settings import Study
from .stages import (
    DATA,
    RESULTS,
    STAGES,
    ArchitectureStage,
    CorpusStage,
    FinetuneStage,
    PretrainStage,
    SampleStage,
    SearchStage,
    SupernetStage,
    TaskStage,
)
from .training_settings import Finetune, Pretrain, Recipe, Size, Tuning

Part = TypeVar("Part", bound=BaseModel)


def _part(kind: type[Part], whole: BaseModel, **changes: object) -> Part:
    """Only the settings that `kind` declares, so that the others stay out of a key."""
    return kind.model_validate(whole.model_dump(include=set(kind.model_fields)) | changes)


@dataclass
class Entrant:
    """A row of the leaderboard. Runs are listed by pretraining seed, then task name."""

    architecture: Artifact[Any]
    pretrained: dict[int, Artifact[PretrainStage]] = field(default_factory=dict)
    finetuned: dict[tuple[int, str], list[Artifact[FinetuneStage]]] = field(default_factory=dict)


@dataclass
class FidelityCheck:
    inherited: Artifact[Scoring]
    from_scratch: list[Artifact[PretrainStage]]


class Plan:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.results = RESULTS / study.name
        self.manifests = self.results / "manifests"
        self.jobs: dict[str, Job] = {}
        self.entrants: dict[str, Entrant] = {}
        self.searches: dict[str, Artifact[SearchStage]] = {}
        self.fidelity: dict[str, FidelityCheck] = {}
        self.digests = Digests(DATA / "digests.json")
        self._name = ArtifactNamer(self.digests, study.accept_older_code)
        self._job_of: dict[Path, Job] = {}

        self.sources = [self._source(source) for source in study.corpus]
        sources = {str(index): source for index, source in enumerate(self.sources)}
        self.split = self._add("split", "corpus", study.split, **sources)
        label = f"bpe{study.tokenizer.vocab_size}"
        self.tokenizer = self._add("tokenizer", label, study.tokenizer, split=self.split)
        self.tokens = self._add(
            "tokens", label, Settings(), split=self.split, tokenizer=self.tokenizer
        )
        self.tasks = {task.name: self._task(task) for task in study.tasks}

        for model in study.models:
            size = model.size or study.size
            architecture = self._architecture(model.architecture, size)
            self._entrant(model.name, architecture, model.architecture, size, model.pretrain)
        for search in study.searches:
            self._search(search)
        if study.tasks:
            self._untrained()

        templates = sorted((PACKAGE / "report" / "templates").iterdir())
        key = digest(
            [
                study.model_dump(mode="json"),
                list(self.jobs),
                self.digests.code("report.leaderboard"),
            ]
            + [self.digests.data(template) for template in templates]
        )[:8]
        self.manifest = self.manifests / "leaderboard" / f"{key}.json"
        self.digests.save()

    def needs(self, job: Job) -> list[Job]:
        inputs = [found for artifact in job.artifacts for found in artifact.inputs.values()]
        return list(dict.fromkeys(self._job_of[found.folder] for found in inputs))

    def _add(
        self, stage: str, label: str, settings: StageSettings, **inputs: Artifact[Any]
    ) -> Artifact[StageSettings]:
        plugins = self.study.plugins if STAGES[stage].needs_torch else ()
        artifact = self._name(stage, label, settings, inputs, plugins)
        self._add_job(label, artifact)
        return artifact

    def _add_job(self, label: str, *artifacts: Artifact[Any]) -> None:
        job = Job(label, artifacts, self.manifests)
        job = self.jobs.setdefault(job.name, job)
        self._job_of.update({artifact.folder: job for artifact in artifacts})

    def _source(self, source: Source) -> Artifact[CorpusStage]:
        origins = {"files": source.path, "url": source.url, "hub": source.hub}
        label = next((kind for kind, origin in origins.items() if origin), "generated")
        files = corpus_files(source.path) if source.path else []
        pathless = source.model_copy(update={"path": None})
        return self._add("corpus", label, CorpusStage.model_construct(source=pathless, files=files))

    def _task(self, task: Task) -> Artifact[TaskStage]:
        if task.hub or task.generated:
            return self._add("task", task.name, TaskStage(data=_part(TaskData, task), files={}))
        files = {
            split: Path(file).expanduser()
            for split, file in {"train": task.train, **task.dev}.items()
        }
        pathless = _part(TaskData, task, train="", dev=dict.fromkeys(task.dev, ""))
        return self._add("task", task.name, TaskStage(data=pathless, files=files))

    def _shape(self, size: Size) -> dict[str, Any]:
        return {"size": size, "vocab_size": self.study.tokenizer.vocab_size}

    def _architecture(self, name: str, size: Size) -> Artifact[ArchitectureStage]:
        settings = ArchitectureStage(architecture=read_architecture(name), **self._shape(size))
        return self._add("architecture", re.sub(r"[^\w.+-]", "_", Path(name).stem), settings)

    def _pretrain(
        self, label: str, architecture: Artifact[Any], size: Size, pretrain: Pretrain, **more: Any
    ) -> Artifact[PretrainStage]:
        settings = PretrainStage(
            recipe=_part(Recipe, pretrain), tokens=pretrain.tokens, **self._shape(size), **more
        )
        return self._add("pretrain", label, settings, architecture=architecture, tokens=self.tokens)

    def _entrant(
        self,
        name: str,
        architecture: Artifact[Any],
        family: str,
        size: Size,
        changes: Mapping[str, Any],
    ) -> None:
        pretrain, finetune = training_for(self.study, family, size, changes, name)
        entrant = self.entrants[name] = Entrant(architecture)
        for seed in pretrain.seeds:
            label = f"{name}.s{seed}"
            entrant.pretrained[seed] = self._pretrain(
                label, architecture, size, pretrain, seed=seed
            )
            for task in self.study.tasks:
                entrant.finetuned[seed, task.name] = self._finetune(
                    label, entrant.pretrained[seed], size, task, finetune
                )

    def _untrained(self) -> None:
        study = self.study
        _, finetune = training_for(study, study.baseline, study.size, {}, "untrained")
        entrant = self.entrants["untrained"] = Entrant(
            self._architecture(study.baseline, study.size)
        )
        for task in study.tasks:
            entrant.finetuned[0, task.name] = self._finetune(
                "untrained", entrant.architecture, study.size, task, finetune
            )

    def _finetune(
        self, label: str, model: Artifact[Any], size: Size, task: Task, finetune: Finetune
    ) -> list[Artifact[FinetuneStage]]:
        """One artifact a seed, so that adding a seed repeats nothing, but one job for them all."""
        tuning = _part(Tuning, finetune, epochs=task.epochs or finetune.epochs)
        inputs = {"model": model, "task": self.tasks[task.name], "tokenizer": self.tokenizer}
        artifacts = [
            self._name(
                "finetune",
                f"{label}.{task.name}.s{seed}",
                FinetuneStage(
                    tuning=tuning, metric=task.metrics[0], seed=seed, **self._shape(size)
                ),
                inputs,
            )
            for seed in finetune.seeds
        ]
        self._add_job(f"{label}.{task.name}", *artifacts)
        return artifacts

    def _search(self, search: Search) -> None:
        study, name, family = self.study, f"search-{search.name}", f"search-{search.space}"
        size, space, cap = search.size or study.size, _part(Space, search), _part(Cap, search)
        baseline = (
            {"baseline": self._architecture(study.baseline, size)}
            if cap.max_cost == "baseline"
            else {}
        )
        changes = {"tokens": search.tokens, "lr": search.lr, "objective": "mlm"}
        pretrain, _ = training_for(study, family, size, changes, name)
        settings = SupernetStage(
            space=space, recipe=_part(Recipe, pretrain), tokens=search.tokens, **self._shape(size)
        )
        supernet = self._add("supernet", search.space, settings, tokens=self.tokens)

        scoring = _part(Scoring, search)
        strategies = {name: search.strategy} | (
            {f"{name}-random": "random"} if search.control else {}
        )
        for winner, strategy in strategies.items():
            evolution = _part(Evolution, search, strategy=strategy)
            stage = SearchStage(cap=cap, scoring=scoring, evolution=evolution)
            self.searches[winner] = self._add(
                "search", winner, stage, supernet=supernet, **baseline
            )
            self._entrant(winner, self.searches[winner], family, study.size, {})

        if search.fidelity:
            changes = {
                "objective": "mlm",
                "tokens": search.fidelity_tokens or study.pretrain.tokens,
            }
            pretrain, _ = training_for(study, family, size, changes, f"{name} fidelity check")
            drawing = SampleStage(
                space=space,
                cap=cap,
                length=pretrain.length,
                count=search.fidelity,
                **self._shape(size),
            )
            sample = self._add("sample", search.space, drawing, **baseline)
            self.fidelity[name] = FidelityCheck(
                self._add("inherit", search.space, scoring, supernet=supernet, sample=sample),
                [
                    self._pretrain(
                        f"{search.space}-sample{index}",
                        sample,
                        size,
                        pretrain,
                        seed=space.seed,
                        architecture_file=f"{index}.yaml",
                    )
                    for index in range(search.fidelity)
                ],
            )
