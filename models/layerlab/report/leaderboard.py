"""Write everything in `results/<name>/`."""

import logging
import shutil
from pathlib import Path
from typing import Any

import pandas as pd

from ..files import replacing, write_text
from ..study.artifacts import FORMAT_VERSION, Artifact
from ..study.jobs import write_manifest
from ..study.plan import Plan
from ..study.provenance import study_yaml, versions
from ..study.settings import CONTROLS
from ..study.stages import ARCHITECTURE_FILE
from . import plots, searches
from .board import Board
from .notes import model_notes, on_plateau, study_notes
from .render import render
from .scores import Scores

CURVE_COLUMNS = ["model", "pretrain_seed", "step", "tokens", "seconds", "val_loss"]


def write_leaderboard(plan: Plan) -> None:
    folder, scores = plan.results, Scores(plan)
    board, summary, curves = Board(plan, scores), scores.summary(), _curves(plan)
    scored = searches.candidates(plan) if plan.searches else None
    fidelity = {name: searches.fidelity_table(check) for name, check in plan.fidelity.items()}
    shutil.rmtree(
        plan.manifest.parent, ignore_errors=True
    )  # it vouched for the files replaced below
    _write_table(folder / "leaderboard.parquet", summary)
    _write_table(folder / "scores.parquet", scores.runs())
    _write_table(folder / "pretraining.parquet", curves)
    _write_table(folder / "candidates.parquet", scored)
    _write_table(folder / "fidelity.parquet", searches.stacked(fidelity) if fidelity else None)
    _write_table(folder / "layer_weights.parquet", _layer_weights(plan))
    write_text(folder / "leaderboard.csv", summary.to_csv(index=False))

    architectures = {
        model: (entrant.architecture.folder / ARCHITECTURE_FILE).read_text("utf-8")
        for model, entrant in plan.entrants.items()
        if entrant.pretrained
    }
    for name in plan.searches:
        write_text(folder / "architectures" / f"{name}.yaml", architectures[name])
    resolved = study_yaml(plan.study, _provenance(plan))
    write_text(folder / "study.yaml", resolved)

    measured = curves.dropna(subset="val_loss")
    values = {
        "study": plan.study,
        "verdict": board.verdict(),
        "headings": board.headings(),
        "rows": board.rows(),
        "controls": CONTROLS,
        "plateaued": [
            model
            for model, entrant in plan.entrants.items()
            if any(on_plateau(run.facts) for run in entrant.pretrained.values())
        ],
        "study_notes": study_notes(plan),
        "model_notes": model_notes(plan, scores),
        "curves": [
            plots.learning_curves(measured, x) for x in ("tokens", "seconds") if len(measured)
        ],
        "searches": list(searches.page_sections(plan, scored, fidelity)),
        "architectures": architectures,
        "study_yaml": resolved,
    }
    for name in ("leaderboard.html", "leaderboard.md", "leaderboard.tex"):
        write_text(folder / name, render(name, **values))
    write_manifest(plan.manifest, plan.jobs.values())
    logging.getLogger(__name__).info(
        "\n".join([*board.verdict(), f"See {folder / 'leaderboard.html'}"])
    )


def _write_table(path: Path, table: pd.DataFrame | None) -> None:
    if table is None:  # an earlier version of the study may have had one
        path.unlink(missing_ok=True)
        return
    with replacing(path) as scratch:
        table.to_parquet(scratch, index=False)


def _curves(plan: Plan) -> pd.DataFrame:
    tables = []
    for model, entrant in plan.entrants.items():
        for seed, artifact in entrant.pretrained.items():
            curve = pd.read_parquet(artifact.folder / "curves.parquet")
            curve = curve[curve["lr"] == artifact.facts["lr"]]
            loss = curve["loss"] if artifact.settings.recipe.objective == "mlm" else float("nan")
            tables.append(
                curve.assign(model=model, pretrain_seed=seed, val_loss=loss)[CURVE_COLUMNS]
            )
    return pd.concat(tables)


def _layer_weights(plan: Plan) -> pd.DataFrame | None:
    tables = [
        pd.read_parquet(path).assign(model=model, pretrain_seed=seed)
        for model, entrant in plan.entrants.items()
        for seed, artifact in entrant.pretrained.items()
        if (path := artifact.folder / "layer_weights.parquet").exists()
    ]
    return pd.concat(tables) if tables else None


def _provenance(plan: Plan) -> dict[str, Any]:
    data: list[Artifact[Any]] = [*plan.sources, plan.split, plan.tokens, *plan.tasks.values()]
    files = [path for found in plan.sources for path in found.settings.files]
    files += [path for found in plan.tasks.values() for path in found.settings.files.values()]
    return {
        "format": FORMAT_VERSION,
        "versions": versions(),
        "file_sha256": {str(path): plan.digests.data(path) for path in files},
        "data": [{"artifact": found.folder.as_posix(), **found.facts} for found in data],
        "pretraining": [
            {
                "model": model,
                "artifact": artifact.folder.as_posix(),
                **artifact.facts,
                "recipe": artifact.settings.recipe.model_dump(mode="json"),
                "versions": artifact.record["versions"],
            }
            for model, entrant in plan.entrants.items()
            for artifact in entrant.pretrained.values()
        ],
    }
