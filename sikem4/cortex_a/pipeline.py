"""Moved to sikem4.cores.cortex_a.pipeline."""

from sikem4.cores.cortex_a.pipeline import *  # noqa: F403
