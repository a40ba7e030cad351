"""The deepest that a function's stack can get, on any path through its machine code and its callees."""

from dataclasses import dataclass
from functools import cache

from sikem4.analysis.stack.code import Code
from sikem4.analysis.stack.frames import CallSite, Frames, Unbounded
from sikem4.emu.program import Program
from sikem4.emu.toolchain import run_tool
from sikem4.makefile import print_flags

__all__ = ["Bound", "StackAnalysis", "Unbounded"]


@dataclass(frozen=True, order=True)
class Bound:
    """A depth in bytes, and the calls that reach it with the bytes that each adds."""

    depth: int
    path: tuple[tuple[str, int], ...] = ()


class StackAnalysis:
    """Adds up frames along the call graph. Compiled code, assembly and libraries are alike to it."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._frames = Frames(Code(program))
        self._bounds: dict[tuple[int, frozenset[CallSite]], Bound] = {}
        self._open_sites: dict[int, frozenset[CallSite]] = {}

    def bound(self, entry: int) -> Bound:
        """Return the worst case of the function at `entry`. Raises Unbounded."""
        frame = self._frames.of(entry)
        if frame.unwinds:
            raise Unbounded("it returns with SP moved", next(iter(frame.unwinds.values())))
        return self._below(entry, ())

    def _below(self, entry: int, callers: tuple[CallSite, ...]) -> Bound:
        key = entry, self._sites_below(entry).intersection(callers)
        if key not in self._bounds:
            frame = self._frames.of(entry)
            bounds = [Bound(frame.depth, ((self._name(frame.deepest_at), frame.depth),))]
            for site in frame.calls:
                if site in callers:
                    self._refuse_recursion(callers[callers.index(site) :])
                    continue
                callee = max(self._below(target, (*callers, site)) for target in site.targets)
                here = self._name(site.instruction.address), site.depth
                bounds.append(Bound(site.depth + callee.depth, (here, *callee.path)))
            self._bounds[key] = max(bounds)
        return self._bounds[key]

    def _sites_below(self, entry: int) -> frozenset[CallSite]:
        """The calls that `entry` can lead to. Its bound depends on its callers only if they are among these."""
        if entry not in self._open_sites:
            sites: set[CallSite] = set()
            waiting = [entry]
            while waiting:
                new = set(self._frames.of(waiting.pop()).calls) - sites
                sites |= new
                waiting += {target for site in new for target in site.targets}
            self._open_sites[entry] = frozenset(sites)
        return self._open_sites[entry]

    def _refuse_recursion(self, cycle: tuple[CallSite, ...]) -> None:
        """newlib's printf calls itself, but only once."""
        for site in cycle:
            if not _is_newlibs_own(self._name(site.instruction.address)):
                through_pointer = any(each.instruction.target is None for each in cycle)
                reason = "it may be recursive through a pointer" if through_pointer else "it is recursive"
                raise Unbounded(reason, site.instruction)

    def _name(self, address: int) -> str:
        return self._program.name_at(address) or "?"


def _is_newlibs_own(name: str) -> bool:
    return name.startswith("_") and name in _names_in_libc()


@cache
def _names_in_libc() -> set[str]:
    library = run_tool("gcc", *print_flags()["arch"].split(), "-print-file-name=libc.a").strip()
    return {line.split()[-1] for line in run_tool("nm", "--defined-only", library).splitlines() if line}
