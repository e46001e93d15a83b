"""Every artifact and job of a study, worked out without running or importing any stage."""

from dataclasses import dataclass, field
from typing import Any

from .artifacts import Artifact
from .digests import Digests, digest
from .fields import Settings
from .jobs import JobGraph
from .load import PACKAGE
from .planner import Planner
from .recipes import training_for
from .search_settings import Scoring, Search
from .settings import Study
from .stages import DATA, RESULTS, FinetuneStage, PretrainStage, SearchStage, SupernetStage
from .training_settings import Finetune, Pretrain, Size


@dataclass
class Entrant:
    """A row of the leaderboard. Runs are listed by pretraining seed, then task name."""

    architecture: Artifact[Any]
    pretrained: dict[int, Artifact[PretrainStage]] = field(default_factory=dict)
    finetuned: dict[tuple[int, str], list[Artifact[FinetuneStage]]] = field(default_factory=dict)


@dataclass
class FidelityCheck:
    inherited: Artifact[Scoring]
    from_scratch: list[Artifact[PretrainStage]] = field(default_factory=list)


class Plan:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.results = RESULTS / study.name
        self.graph = JobGraph(self.results / "manifests")
        self.jobs = self.graph.jobs
        self.entrants: dict[str, Entrant] = {}
        self.searches: dict[str, Artifact[SearchStage]] = {}
        self.fidelity: dict[str, FidelityCheck] = {}
        self.digests = Digests(DATA / "digests.json")
        planner = self._planner = Planner(study, self.graph, self.digests)

        self.sources = [planner.corpus(source) for source in study.corpus]
        sources = {str(index): source for index, source in enumerate(self.sources)}
        self.split = planner.add("split", "corpus", study.split, **sources)
        label = f"bpe{study.tokenizer.vocab_size}"
        self.tokenizer = planner.add("tokenizer", label, study.tokenizer, split=self.split)
        self.tokens = planner.add(
            "tokens", label, Settings(), split=self.split, tokenizer=self.tokenizer
        )
        self.tasks = {task.name: planner.task(task) for task in study.tasks}

        for model in study.models:
            size = model.size or study.size
            training = training_for(study, model.architecture, size, model.pretrain, model.name)
            self._enter(model.name, planner.architecture(model.architecture, size), size, *training)
        for search in study.searches:
            self._add_search(search)
        if study.tasks:
            _, finetune = training_for(study, study.baseline, study.size, {}, "untrained")
            baseline = planner.architecture(study.baseline, study.size)
            self.entrants["untrained"] = Entrant(
                baseline, finetuned=self._finetune("untrained", 0, baseline, finetune)
            )

        self.manifest = self.graph.manifests / "leaderboard" / f"{self._leaderboard_key()}.json"
        self.digests.save()

    def _enter(
        self,
        name: str,
        architecture: Artifact[Any],
        size: Size,
        pretrain: Pretrain,
        finetune: Finetune,
    ) -> None:
        entrant = self.entrants[name] = Entrant(architecture)
        inputs = {"architecture": architecture, "tokens": self.tokens}
        for seed in pretrain.seeds:
            model = self._planner.pretrain(f"{name}.s{seed}", size, pretrain, inputs, seed=seed)
            entrant.pretrained[seed] = model
            entrant.finetuned |= self._finetune(model.label, seed, model, finetune)

    def _finetune(
        self, label: str, pretrain_seed: int, model: Artifact[Any], finetune: Finetune
    ) -> dict[tuple[int, str], list[Artifact[FinetuneStage]]]:
        runs = {}
        for task in self.study.tasks:
            inputs = {"model": model, "task": self.tasks[task.name], "tokenizer": self.tokenizer}
            runs[pretrain_seed, task.name] = self._planner.finetune(
                label, model.settings.size, finetune, task, inputs
            )
        return runs

    def _add_search(self, search: Search) -> None:
        study, name = self.study, f"search-{search.name}"
        for layer in search.extra_layers:
            self._planner.layer_check(layer, search.size or study.size)
        supernet = self._planner.supernet(search, self._mlm(search, search.tokens), self.tokens)
        training = training_for(study, f"search-{search.space}", study.size, {}, name)
        for winner, strategy in search.winners.items():
            self.searches[winner] = self._planner.search(winner, search, strategy, supernet)
            self._enter(winner, self.searches[winner], study.size, *training)
        if search.fidelity:
            self.fidelity[name] = self._fidelity_check(search, supernet)

    def _fidelity_check(self, search: Search, supernet: Artifact[SupernetStage]) -> FidelityCheck:
        check = FidelityCheck(self._planner.inherit(search, supernet))
        pretrain = self._mlm(search, search.fidelity_tokens or self.study.pretrain.tokens)
        inputs = {"architecture": check.inherited.inputs["sample"], "tokens": self.tokens}
        for index in range(search.fidelity):
            label, size = f"{search.space}-sample{index}", supernet.settings.size
            which = {"seed": search.seed, "architecture_file": f"{index}.yaml"}
            check.from_scratch.append(
                self._planner.pretrain(label, size, pretrain, inputs, **which)
            )
        return check

    def _mlm(self, search: Search, tokens: int) -> Pretrain:
        """Candidates are compared by MLM, whatever objective the winner is then trained on."""
        changes, size = {"tokens": tokens, "objective": "mlm"}, search.size or self.study.size
        where = f"search-{search.name}"
        return training_for(self.study, f"search-{search.space}", size, changes, where)[0]

    def _leaderboard_key(self) -> str:
        templates = sorted((PACKAGE / "report" / "templates").iterdir())
        code = [self.digests.code("report.leaderboard"), *map(self.digests.data, templates)]
        return digest([self.study.model_dump(mode="json"), list(self.jobs), code])[:8]
