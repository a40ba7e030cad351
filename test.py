#!/usr/bin/env python3
"""pqm4's test.py: a front for `sikem4 test`."""

from sikem4.front import run

if __name__ == "__main__":
    run("test")
