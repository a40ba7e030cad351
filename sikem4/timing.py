"""Moved to sikem4.cores.m4.rules."""

from sikem4.cores.m4.rules import *  # noqa: F403
