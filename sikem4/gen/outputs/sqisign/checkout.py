"""Finds SQIsign's field files in a checkout, and replaces them without losing any."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sikem4.catalog.sqisign import SETS, WORD_SIZES, SqisignSet
from sikem4.errors import UserError
from sikem4.files import write_whole
from sikem4.gen.outputs.sqisign.layer import GENERATOR, SHARED_FILES, Arithmetic, prime_file, shared_files

KEPT = ".stock"  # the suffix under which SQIsign's own file stays
_FLAT_FOLDERS = ("*", "*/*", "crypto_sign/*/*")
_MAIN_REPOSITORY = "src/gf/ref"


@dataclass(frozen=True)
class Site:
    """One field layer: its shared files by name, and the files of each prime that they serve, if it has those yet."""

    shared: Mapping[str, Path]
    primes: Mapping[SqisignSet, tuple[Path, ...]]

    @property
    def paths(self) -> list[Path]:
        return [*self.shared.values(), *(path for paths in self.primes.values() for path in paths)]

    @property
    def is_flat(self) -> bool:
        """As pqm4's folders are."""
        return len({path.parent for path in self.shared.values()}) == 1

    def filled(self, served: Sequence[Arithmetic]) -> dict[Path, str]:
        """The new text of each file."""
        files = {self.shared[name]: text for name, text in shared_files(served).items()}
        for arithmetic in served:
            paths = self.primes[arithmetic.set] or (self.shared["fp.c"].with_name(arithmetic.file),)
            if arithmetic.file not in (path.name for path in paths):
                raise UserError(f"this target writes {arithmetic.file}, and {paths[0].parent} builds {paths[0].name}")
            files |= {path: prime_file(arithmetic, path.name) for path in paths}
        return files


def new_site(folder: Path, chosen: SqisignSet) -> Site:
    return Site({name: folder / name for name in SHARED_FILES}, {chosen: ()})


def _primes_in(folders: list[Path]) -> dict[SqisignSet, tuple[Path, ...]]:
    def files(chosen: SqisignSet) -> Iterator[Path]:
        paths = {folder / chosen.file_for(bits) for folder in folders for bits in WORD_SIZES}
        return filter(Path.is_file, sorted(paths))

    return {chosen: found for chosen in SETS.values() if (found := tuple(files(chosen)))}


def find_sites(root: Path) -> list[Site]:
    """`root` is SQIsign's repository, a pqm4 with SQIsign, a scheme's folder there, or an implementation's."""
    if not root.is_dir():
        raise UserError(f"{root} is not a folder")
    if (main := root / _MAIN_REPOSITORY).is_dir():
        shared = {name: main / ("include" if name.endswith(".h") else "lvlx") / name for name in SHARED_FILES}
        sites = [Site(shared, _primes_in(sorted(main.iterdir())))]
    else:
        folders = [root, *sorted(path for pattern in _FLAT_FOLDERS for path in root.glob(pattern) if path.is_dir())]
        sites = [Site({name: it / name for name in SHARED_FILES}, _primes_in([it])) for it in folders]
    sites = [site for site in sites if site.primes and all(path.is_file() for path in site.shared.values())]
    if not sites:
        raise UserError(
            f"{root} has no field layer of SQIsign's round 2 or 3, such as fp2.c with {SETS['lvl1'].file_for(32)}; "
            "to write one into an empty folder, name its prime with --set"
        )
    return sites


def _kept(path: Path) -> Path:
    return path.with_name(path.name + KEPT)


def _is_foreign(path: Path) -> bool:
    return path.exists() and GENERATOR.encode() not in path.read_bytes().partition(b"\n")[0]


def refuse_to_lose(paths: list[Path]) -> None:
    for path in filter(_is_foreign, paths):
        if _kept(path).exists() and _kept(path).read_bytes() != path.read_bytes():
            raise UserError(f"{path} would be kept as {_kept(path).name}, which exists and differs; move one of them")


def replace_files(files: Mapping[Path, str]) -> int:
    """Returns how many files of others it kept."""
    refuse_to_lose(list(files))
    foreign = list(filter(_is_foreign, files))
    for path in foreign:
        _kept(path).write_bytes(path.read_bytes())
    for path, text in files.items():
        if path.is_symlink():  # other folders share its target
            path.unlink()
        write_whole(path, text)
    return len(foreign)
