"""Sharing an experiment's blocks among threads, with progress and a prompt stop."""

import os
import threading
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any

from dynamics.progress import progress_bar

from .blocks import Block, Results, compile_kernel, new_results
from .experiment import Experiment


def cores() -> int:
    """The number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def perform(experiment: Experiment, rounds: Any, workers: int, progress: bool | None) -> Results:
    """Play all the runs. An error or Ctrl-C stops each block at the end of its chunk."""
    results = new_results(experiment, rounds)
    compile_kernel(experiment)
    runs, stop = len(experiment.start), threading.Event()
    played = dict.fromkeys(range(0, runs, experiment.lanes), 0)

    def work(first: int) -> None:
        for count in Block(experiment, results, first).play():
            played[first] += count
            if stop.is_set():
                return

    pool = ThreadPoolExecutor(workers)
    try:
        with progress_bar(runs * experiment.steps, "rounds", progress) as bar:
            pending = {pool.submit(work, first) for first in played}
            while pending:
                finished, pending = wait(pending, 0.1, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                bar.update(sum(played.values()) - bar.n)
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
    return results
