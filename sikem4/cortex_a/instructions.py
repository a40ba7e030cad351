"""Moved to sikem4.cores.cortex_a.instructions."""

from sikem4.cores.cortex_a.instructions import *  # noqa: F403
