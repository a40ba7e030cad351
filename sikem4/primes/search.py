"""Run a search on several cores, in steps short enough that it can stop at any moment."""

from collections.abc import Callable
from itertools import islice

from sikem4.errors import UserError
from sikem4.primes.space import Node
from sikem4.primes.state import State
from sikem4.primes.walker import Step, Walker
from sikem4.processes import Workers

# About a tenth of a second's work.
_ZERO_WORD_BUDGET = 20_000_000
_ONE_WORD_WORK = 2**32  # a candidate costs about the square of its bits


def run(state: State, jobs: int, go_on: Callable[[], bool]) -> None:
    """Advance the state until nothing is pending or `go_on`, asked between steps, says no."""
    query = state.query
    walker = Walker(query, state.basis)
    budget = _ONE_WORD_WORK // query.max_bits**2 if query.one_word else _ZERO_WORD_BUDGET
    with Workers[Node, Step](lambda node, _: walker.step(node, budget), reuse=True) as pool:
        while True:
            if go_on():
                idle = (node for node in reversed(state.pending) if node not in pool.running)
                for node in islice(idle, jobs - len(pool.running)):
                    pool.start(node)
            if not pool.running:
                return
            for node, outcome in pool.ended():
                if isinstance(outcome, UserError):
                    raise UserError(f"{outcome}; the same command resumes from the checkpoint")
                state.advance(node, outcome)
