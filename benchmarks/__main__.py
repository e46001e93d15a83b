"""Run benchmarks in the working directory, where they keep their data and results."""

import importlib
import logging
from pathlib import Path
from typing import Annotated

import typer

from .harness import Bench

ON_CPU = [
    "tokens",
    "throughput",
    "ceiling",
    "blimp",
    "finetuning",
    "loss",
    "recipe",
    "scoring",
    "scale",
]


def main(
    data: Annotated[Path, typer.Argument(help="A folder with corpus/, glue/ and blimp/.")],
    names: Annotated[list[str] | None, typer.Argument(help=f"Of {ON_CPU}, or gpu.")] = None,
    rounds: Annotated[
        int, typer.Option(min=1, help="Turns that each side of a long run gets.")
    ] = 3,
) -> None:
    """Time layerlab and a peer in turns, and print medians with their range."""
    if unknown := set(names or ()) - {*ON_CPU, "gpu"}:
        raise typer.BadParameter(f"there is no benchmark {min(unknown)!r}")
    logging.basicConfig(format="%(message)s")
    for name in names or ON_CPU:
        print(f"\n## {name}", flush=True)
        importlib.import_module(f".{name}", __package__).run(Bench(data, rounds))


if __name__ == "__main__":
    typer.run(main)
