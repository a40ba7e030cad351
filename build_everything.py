#!/usr/bin/env python3
"""pqm4's build_everything.py: a front for `sikem4 build`."""

from sikem4.front import run

if __name__ == "__main__":
    run("build")
