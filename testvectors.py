#!/usr/bin/env python3
"""pqm4's testvectors.py: a front for `sikem4 testvectors`."""

from sikem4.front import run

if __name__ == "__main__":
    run("testvectors")
