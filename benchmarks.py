#!/usr/bin/env python3
"""pqm4's benchmarks.py: a front for `sikem4 bench`."""

from sikem4.front import run

if __name__ == "__main__":
    run("bench")
