"""Several jobs on one GPU at once. Processes only take turns on it; streams really overlap.

Each job has a thread and a stream. Only one thread runs at a time, until it has to wait for the
GPU, so seeding and graph capture need no further care.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import torch

_TURN = threading.Lock()
_here = threading.local()


def sharing_jobs() -> int:
    return getattr(_here, "jobs", 1)


def wait_for(event: torch.cuda.Event) -> None:
    if sharing_jobs() == 1:
        return event.synchronize()
    _TURN.release()
    try:
        return event.synchronize()
    finally:
        _TURN.acquire()


def run_together(jobs: Sequence[Callable[[], None]], at_once: int) -> None:
    at_once, gpu = min(at_once, len(jobs)), torch.cuda.current_device()

    def start_thread() -> None:
        _here.jobs = at_once
        torch.cuda.set_stream(torch.cuda.Stream(gpu))

    def in_turn(job: Callable[[], None]) -> None:
        with _TURN:
            job()

    with ThreadPoolExecutor(at_once, initializer=start_thread) as pool:
        list(pool.map(in_turn, jobs))
