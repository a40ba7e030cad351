"""Run a search on several cores, in steps short enough that it can stop at any moment."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from itertools import islice

from sikem4.errors import UserError
from sikem4.primes.space import Basis, Node, Query
from sikem4.primes.state import State
from sikem4.primes.walker import Step, Walker

# About a tenth of a second's work.
_ZERO_WORD_BUDGET = 20_000_000
_ONE_WORD_WORK = 2**32  # a candidate costs about the square of its bits


def run(state: State, jobs: int, go_on: Callable[[], bool]) -> None:
    """Advance the state until nothing is pending or `go_on`, asked between steps, says no."""
    query, basis = state.query, state.basis
    _walker(query, basis)  # compiles once, and reports a missing compiler from here
    budget = _ONE_WORD_WORK // query.max_bits**2 if query.one_word else _ZERO_WORD_BUDGET
    running: dict[Future[Step], Node] = {}
    try:
        with ProcessPoolExecutor(jobs, initializer=follow_parent) as pool:
            while True:
                if go_on():
                    idle = (node for node in reversed(state.pending) if node not in running.values())
                    # Twice as many as workers, so that none waits for this loop.
                    for node in islice(idle, 2 * jobs - len(running)):
                        running[pool.submit(_step, query, basis, node, budget)] = node
                if not running:
                    return
                for done in wait(running, return_when=FIRST_COMPLETED).done:
                    state.advance(running.pop(done), done.result())
    except BrokenProcessPool:
        raise UserError("a worker of the search was killed; the same command resumes from the checkpoint") from None


_walker = cache(Walker)


def _step(query: Query, basis: Basis, node: Node, budget: int) -> Step:
    return _walker(query, basis).step(node, budget)


def follow_parent() -> None:
    """Leave the terminal's signals to the parent, which waits for the running steps, and never outlive it."""

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=exit_with_parent, daemon=True).start()
