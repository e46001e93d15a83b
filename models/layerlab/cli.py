"""The command line. Every Snakemake rule calls `stage` or `leaderboard`."""

import logging
import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer
from filelock import FileLock, Timeout

from .errors import InputError
from .study.execute import run_jobs
from .study.load import PIPELINE, load_study, read_mapping
from .study.plan import Plan
from .study.stages import STAGES
from .study.staleness import refuse_stale

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    help="Compare encoder backbones on your text and budget.",
)

StudyFile = Annotated[Path, typer.Argument(metavar="STUDY", help="A study's YAML file.")]


def _plan(study: Path) -> Plan:
    return Plan(load_study(read_mapping(study)))


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(study: StudyFile, context: typer.Context) -> None:
    """Run a study to its leaderboard, in this folder. Further options go to Snakemake."""
    results = _plan(study).results
    results.mkdir(parents=True, exist_ok=True)
    # Snakemake's own lock outlives a kill and has to be removed by hand; this one does not.
    options = ["--cores", "all", "--nolock", "--rerun-incomplete", "--configfile", str(study)]
    options += ["--snakefile", str(PIPELINE / "Snakefile"), *context.args]
    try:
        with FileLock(results / ".lock", blocking=False):
            status = subprocess.call([sys.executable, "-m", "snakemake", *options])
    except Timeout:
        raise InputError(f"a study is already running in {results}") from None
    raise typer.Exit(status)


@app.command()
def jobs(study: StudyFile) -> None:
    """List a study's jobs, in an order in which they can be run."""
    for job in _plan(study).jobs.values():
        print(job.stage, job.name, "done" if job.finished else "to-do")


@app.command()
def stage(
    study: StudyFile,
    names: Annotated[
        list[str], typer.Argument(help="Stages such as pretrain, names from `jobs`, or all.")
    ],
    threads: Annotated[int | None, typer.Option(min=1, help="By default, every core.")] = None,
    together: Annotated[
        int, typer.Option(min=1, max=32, help="Jobs that share a GPU at once.")
    ] = 1,
) -> None:
    """Run stages or jobs of a study, without Snakemake."""
    if threads:  # read when torch and tokenizers are imported, which has not happened yet
        os.environ.update(
            dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"), str(threads))
        )
    plan = _plan(study)
    known = {"all", *STAGES, *plan.jobs}
    if unknown := [name for name in names if name not in known]:
        raise InputError(
            f"{study} has no stage or job {unknown[0]!r}. If an input file or the code has changed "
            "since the run began, start it again; finished work is kept."
        )
    chosen = [job for job in plan.jobs.values() if {"all", job.stage, job.name} & set(names)]
    refuse_stale(chosen, plan.jobs.values())
    run_jobs(chosen, plan.study.plugins, together)


@app.command()
def leaderboard(study: StudyFile) -> None:
    """Write a study's tables and page from its finished stages."""
    from .report.leaderboard import write_leaderboard

    plan = _plan(study)
    refuse_stale(plan.jobs.values(), plan.jobs.values())
    write_leaderboard(plan)


def main() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("layerlab").setLevel(logging.INFO)
    try:
        app(prog_name="layerlab")
    except InputError as error:
        sys.exit(f"layerlab: {error}")
