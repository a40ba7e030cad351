"""`python -m sikem4` is the `sikem4` command."""

import sys

from sikem4.cli import main

if __name__ == "__main__":
    sys.exit(main())
