"""Tables about the pretraining runs."""

import pandas as pd

from ..study.plan import Plan

CURVE_COLUMNS = ["model", "pretrain_seed", "step", "tokens", "seconds", "val_loss"]


def curves(plan: Plan) -> pd.DataFrame:
    tables = []
    for model, seed, artifact in plan.pretraining_runs():
        curve = pd.read_parquet(artifact.folder / "curves.parquet")
        curve = curve[curve["lr"] == artifact.facts["lr"]]
        loss = curve["loss"] if artifact.settings.recipe.objective == "mlm" else float("nan")
        tables.append(curve.assign(model=model, pretrain_seed=seed, val_loss=loss)[CURVE_COLUMNS])
    return pd.concat(tables) if tables else pd.DataFrame(columns=CURVE_COLUMNS)


def layer_weights(plan: Plan) -> pd.DataFrame | None:
    tables = [
        pd.read_parquet(path).assign(model=model, pretrain_seed=seed)
        for model, seed, artifact in plan.pretraining_runs()
        if (path := artifact.folder / "layer_weights.parquet").exists()
    ]
    return pd.concat(tables) if tables else None
