"""Weight sharing: how a candidate gets its fitness from a trained store."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from ..nn.spec import Architecture
from ..study.search_settings import Scoring
from ..train.loop import below
from .candidates import Score
from .racing import race, score_fully
from .supernet import Supernet

FITNESS_BATCHES = 8
Weights = dict[str, Tensor]


class FrozenSupernet:
    """LV-BERT's way: candidates inherit the store's weights and are not trained."""

    def __init__(self, supernet: Supernet, settings: Scoring) -> None:
        self.supernet, self.store, self.settings = supernet, supernet.store, settings
        tokens = settings.fitness_tokens
        self.batches = supernet.corpus.held_out(
            "search", tokens, min(tokens // FITNESS_BATCHES, 32768)
        )
        self.first_weights = self._snapshot()

    def score_round(
        self, architectures: Sequence[Architecture], number: int, pause: Callable[[], None]
    ) -> list[Score]:
        """`pause` is called wherever `state` could be saved in mid-round."""
        with self.supernet.device.autocast():
            return race(self.store, architectures, self.batches, self.settings.fitness)

    def score_alone(self, architecture: Architecture) -> Score:
        """The fitness that a candidate of the first round would get, on every batch."""
        return self.score_after_training(architecture, self.first_weights, 0)

    def score_after_training(
        self, architecture: Architecture, start: Weights, steps: int, first_batch: int = 0
    ) -> Score:
        """Train from `start` on text that follows the supernet's; the store keeps the result."""
        supernet, recipe, corpus = self.supernet, self.supernet.recipe, self.supernet.corpus
        self.store.load_state_dict(start)
        supernet.trainer(
            lambda step: architecture,
            lambda step, pieces: corpus.training(corpus.steps + first_batch + step, pieces),
            recipe.model_copy(update={"warmup_share": 0.0, "decay_share": 1.0}),
            recipe.lr[0] * self.settings.child_lr_share,
            steps,
        ).advance(steps)
        with supernet.device.autocast():
            return score_fully(self.store, architecture, self.batches, self.settings.fitness)

    def state(self) -> Weights:
        """What a resumed search needs besides its finished rounds."""
        return {}

    def restore(self, state: Weights) -> None:
        pass

    def _snapshot(self) -> Weights:
        return {name: tensor.clone() for name, tensor in self.store.state_dict().items()}


class BiBranchSharing(FrozenSupernet):
    """AutoBERT-Zero's way: each child trains briefly, and the round's best is written back."""

    def __init__(self, supernet: Supernet, settings: Scoring) -> None:
        super().__init__(supernet, settings)
        self.start = self.best = self.first_weights
        self.scores: list[Score] = []  # of this round

    def score_round(
        self, architectures: Sequence[Architecture], number: int, pause: Callable[[], None]
    ) -> list[Score]:
        """Training that did harm is not kept, or every round would score worse than the last."""
        steps = self.settings.child_steps
        for architecture in architectures[len(self.scores) :]:
            score = self.score_after_training(architecture, self.start, steps, number * steps)
            if score.error < min((found.error for found in self.scores), default=math.inf):
                trained = self._snapshot()
                helped = score.error < self.score_after_training(architecture, self.start, 0).error
                self.best = trained if helped else self.start
            self.scores.append(score)
            pause()
        scores, self.scores, self.start = self.scores, [], self.best
        return scores

    def score_alone(self, architecture: Architecture) -> Score:
        steps = self.settings.child_steps
        return self.score_after_training(architecture, self.first_weights, steps)

    def state(self) -> Weights:
        parts = {"start": self.start, "best": self.best}
        weights = {
            f"{part}/{name}": x for part, found in parts.items() for name, x in found.items()
        }
        return weights | {"scores": torch.tensor(self.scores, dtype=torch.float64)}

    def restore(self, state: Weights) -> None:
        self.start, self.best = below(state, "start/"), below(state, "best/")
        self.scores = [Score(error, int(tokens)) for error, tokens in state["scores"].tolist()]


SHARINGS = {"supernet": FrozenSupernet, "biws": BiBranchSharing}
