"""The command line."""

import logging
import sys

import typer

from .commands import models, pipeline, setup
from .errors import InputError
from .nn.spec import ArchitectureError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    help="Compare encoder backbones on your text and budget.",
)
for command in (setup.init, setup.check, setup.show):
    app.command(rich_help_panel="Prepare")(command)
app.command(
    rich_help_panel="Run",
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)(pipeline.run)
for step in (pipeline.jobs, pipeline.stage, pipeline.leaderboard, pipeline.clean):
    app.command(rich_help_panel="Run")(step)
for use in (models.export, models.predict):
    app.command(rich_help_panel="Use a trained model")(use)


def main() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("layerlab").setLevel(logging.INFO)
    try:
        app(prog_name="layerlab")
    except (InputError, ArchitectureError, OSError) as error:  # a full disk is an OSError
        sys.exit(f"layerlab: {error}")
