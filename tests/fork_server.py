"""Runs `python -m sikem4` in forks of one interpreter, because importing takes longer than most commands do.

Each command still has a process of its own, which has run nothing before.
"""

import gc
import importlib
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

SECONDS = 900
PRELOADED = ("bs4", "sikem4.emu", "sikem4.harness.bench", "sikem4.records.provenance", "sikem4.report.saved")


class ForkServer(subprocess.Popen):
    def __init__(self):
        super().__init__([sys.executable, "-P", __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def run(self, arguments, folder, environment):
        """As `subprocess.run`, with the output captured. Variables that Python reads as it starts have no effect."""
        with tempfile.TemporaryDirectory() as scratch:
            outputs = [f"{scratch}/stdout", f"{scratch}/stderr"]
            print(json.dumps([arguments, str(folder), environment, outputs]), file=self.stdin, flush=True)
            status = int(self.stdout.readline())
            return subprocess.CompletedProcess(arguments, status, *(Path(name).read_text() for name in outputs))


def become(arguments, folder, environment, outputs):
    for descriptor, name in enumerate([os.devnull, *outputs]):
        with Path(name).open("w" if descriptor else "r") as file:
            os.dup2(file.fileno(), descriptor)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv[1:] = arguments
    signal.alarm(SECONDS)
    runpy.run_module("sikem4", run_name="__main__")


def serve():
    importlib.import_module("sikem4.cli").make_parser()
    for name in PRELOADED:
        importlib.import_module(name)
    gc.freeze()  # or each fork would copy all that its collector visits
    for request in sys.stdin:
        if not (child := os.fork()):
            return become(*json.loads(request))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    serve()
