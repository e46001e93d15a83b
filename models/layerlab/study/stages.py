"""The stages of the pipeline, and the settings that each one's result depends on."""

from pathlib import Path
from typing import Any, NamedTuple

from .data_settings import Metric, Source, TaskData
from .fields import Settings
from .search_settings import Cap, Evolution, Scoring, Space
from .training_settings import Recipe, Size, Tuning


class Stage(NamedTuple):
    module: str  # its `build(artifact)` fills the artifact's folder and returns facts about it
    root: Path
    needs_torch: bool


ARCHITECTURE_FILE = "architecture.yaml"
RESULTS = Path("results")
# No study's name starts with "_", and users' own files may lie elsewhere in data/.
DATA, TRAINED = Path("data", "_artifacts"), RESULTS / "_artifacts"
STAGES = {
    "corpus": Stage("data.corpus", DATA, False),
    "split": Stage("data.split", DATA, False),
    "tokenizer": Stage("data.tokenizer", DATA, False),
    "tokens": Stage("data.tokens", DATA, False),
    "task": Stage("data.tasks", DATA, False),
    "architecture": Stage("train.architecture", TRAINED, True),
    "supernet": Stage("search.supernet", TRAINED, True),
    "search": Stage("search.run", TRAINED, True),
    "sample": Stage("search.sample", TRAINED, True),
    "inherit": Stage("search.inherit", TRAINED, True),
    "pretrain": Stage("train.pretrain", TRAINED, True),
    "finetune": Stage("evaluate.finetune", TRAINED, True),
}

# In an artifact's key, a `Path` below stands for that file's content.


class CorpusStage(Settings):
    source: Source
    files: list[Path]


class TaskStage(Settings):
    data: TaskData
    files: dict[str, Path]  # by split, where the task is local


class ModelStage(Settings):
    size: Size
    vocab_size: int


class ArchitectureStage(ModelStage):
    architecture: dict[str, Any]


class PretrainStage(ModelStage):
    recipe: Recipe
    tokens: int
    seed: int
    architecture_file: str = ARCHITECTURE_FILE


class SupernetStage(ModelStage):
    space: Space
    recipe: Recipe
    tokens: int


class SearchStage(Settings):
    cap: Cap
    scoring: Scoring
    evolution: Evolution


class SampleStage(ModelStage):
    space: Space
    cap: Cap
    length: int
    count: int


class FinetuneStage(ModelStage):
    tuning: Tuning
    metric: Metric
    seed: int
