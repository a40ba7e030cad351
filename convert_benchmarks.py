#!/usr/bin/env python3
"""pqm4's convert_benchmarks.py: a front for `sikem4 convert`."""

from sikem4.front import run

if __name__ == "__main__":
    run("convert")
