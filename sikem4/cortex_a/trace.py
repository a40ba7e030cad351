"""Moved to sikem4.cores.cortex_a.trace."""

from sikem4.cores.cortex_a.trace import *  # noqa: F403
