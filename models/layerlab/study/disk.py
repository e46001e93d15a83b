"""Which artifacts the studies in this folder still need."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from .artifacts import LOCK, RECORD, Stored
from .jobs import write_manifest
from .plan import Plan
from .stages import DATA, RESULTS, TRAINED

STARTED, FINISHED = "started.json", "finished.json"  # manifests of a study's latest such run


class Entry(NamedTuple):
    folder: Path
    bytes: int
    used: bool


def claim(plan: Plan) -> None:
    """From now on the plan's artifacts count as used, resume state included."""
    write_manifest(plan.graph.manifests / STARTED, plan.jobs.values())


def survey() -> list[Entry]:
    manifests = [
        path for name in (STARTED, FINISHED) for path in RESULTS.glob(f"*/manifests/{name}")
    ]
    used = {Path(name) for path in manifests for name in json.loads(path.read_bytes())["artifacts"]}
    for folder in [folder for folder in used if (folder / RECORD).exists()]:
        used |= {Path(found["folder"]) for found in Stored(folder).record["inputs"].values()}
    return [
        Entry(folder, sum(path.stat().st_size for path in folder.rglob("*")), folder in used)
        for root in (DATA, TRAINED)
        for folder in sorted(root.glob("*/*/"))
    ]


def remove(folder: Path) -> bool:
    """False if a job is at work in it."""
    try:
        with FileLock(folder / LOCK, blocking=False):
            (folder / RECORD).unlink(
                missing_ok=True
            )  # first, so that half a folder is not finished
            shutil.rmtree(folder)
    except Timeout:
        return False
    return True
