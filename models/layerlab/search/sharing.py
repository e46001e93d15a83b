"""Weight sharing: how a candidate gets its fitness from a trained store."""

import math
from collections.abc import Sequence

from torch import Tensor

from ..nn.spec import Architecture
from ..study.search_settings import Scoring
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

    def score_round(self, architectures: Sequence[Architecture], number: int) -> list[Score]:
        with self.supernet.device.autocast():
            return race(self.store, architectures, self.batches, self.settings.fitness)

    def score_alone(self, architecture: Architecture) -> Score:
        """The fitness that a candidate of the first round would get, on every batch."""
        return self.score_after_training(architecture, self.first_weights, 0)

    def score_after_training(
        self, architecture: Architecture, start: Weights, steps: int, first_batch: int = 0
    ) -> Score:
        """Train from `start` on text that follows the supernet's; the store keeps the result."""
        supernet, recipe = self.supernet, self.supernet.recipe
        self.store.load_state_dict(start)
        supernet.trainer(
            lambda step: architecture,
            lambda step, pieces: supernet.corpus.training(
                supernet.steps + first_batch + step, 1.0, pieces
            ),
            recipe.model_copy(update={"warmup_share": 0.0, "decay_share": 1.0}),
            recipe.lr[0] * self.settings.child_lr_share,
            steps,
        ).advance(steps)
        with supernet.device.autocast():
            return score_fully(self.store, architecture, self.batches, self.settings.fitness)

    def changed_weights(self) -> Weights:
        """What a resumed search needs besides its candidates."""
        return {}

    def _snapshot(self) -> Weights:
        return {name: tensor.clone() for name, tensor in self.store.state_dict().items()}


class BiBranchSharing(FrozenSupernet):
    """AutoBERT-Zero's way: each child trains briefly, and the round's best is written back."""

    def score_round(self, architectures: Sequence[Architecture], number: int) -> list[Score]:
        steps, start = self.settings.child_steps, self._snapshot()
        scores, best_error, best_weights = [], math.inf, start
        for architecture in architectures:
            scores.append(self.score_after_training(architecture, start, steps, number * steps))
            if scores[-1].error < best_error:
                best_error, best_weights = scores[-1].error, self._snapshot()
        self.store.load_state_dict(best_weights)
        return scores

    def score_alone(self, architecture: Architecture) -> Score:
        return self.score_after_training(
            architecture, self.first_weights, self.settings.child_steps
        )

    def changed_weights(self) -> Weights:
        return self.store.state_dict()


SHARINGS = {"supernet": FrozenSupernet, "biws": BiBranchSharing}
