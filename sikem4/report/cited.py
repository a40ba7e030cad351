"""Published figures, and what their publications say about boards, security levels and key sizes."""

import csv
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from importlib import resources

from sikem4.catalog.boards import DISCOVERY, NUCLEO
from sikem4.catalog.primitives import KEM, PRIMITIVES, SIGNATURE
from sikem4.report.results import Origin, Result

PAYLOADS = {KEM: "ciphertext", SIGNATURE: "signature"}  # what crosses the wire beside a public key


@dataclass(frozen=True)
class Scheme:
    """A parameter set's claimed NIST security level and its sizes in bytes. None is unknown."""

    level: int | None = None
    public_key: int | None = None
    payload: int | None = None

    @property
    def wire_bytes(self) -> int | None:
        return None if self.public_key is None or self.payload is None else self.public_key + self.payload


SEO = Origin("Seo et al.", DISCOVERY.title, 24, "measured", "GCC of an unstated version", "-O3")
SEO_168 = replace(SEO, clock_mhz=168)
PQM4_2022 = Origin("pqm4 2022", DISCOVERY.title, 24, "measured", "GCC 10.1.0", "-O3")
# Its README names GCC 11.3.1, but some of its code sizes are those of 13.2 and 14.2. The digest is the one that
# `sikem4 bench` stores for the common library of that commit.
PQM4_2026 = Origin("pqm4 2026", NUCLEO.title, 20, "measured", "GCC 11.3 or later", "-O3", "pqm4 e8616ef01695")

ROUNDING = {SEO.source: 500_000}  # the most cycles by which a source's figures are off for being rounded

REFERENCES = {
    SEO.source: (
        "H. Seo, M. Anastasova, A. Jalali and R. Azarderakhsh, Supersingular Isogeny Key Encapsulation (SIKE) "
        "Round 2 on ARM Cortex-M4, Table 8, which rounds cycles to millions."
    ),
    PQM4_2022.source: "benchmarks.csv of github.com/mupq/pqm4 at commit 3743a66, the last one with SIKE.",
    PQM4_2026.source: (
        "benchmarks.csv of github.com/mupq/pqm4 at commit cc2c1b9. Its README says 24 MHz, but its firmware "
        "runs this board at 20 MHz; the times here follow the firmware."
    ),
}
CREDITS = {  # short enough to stand under each table of a paper
    SEO.source: "Seo, Anastasova, Jalali and Azarderakhsh, Table 8, rounded to millions",
    PQM4_2022.source: "pqm4 2022 (commit 3743a66)",
    PQM4_2026.source: "pqm4 2026 (commit cc2c1b9)",
}

SCHEMES = {
    # Levels from Table 8 of Seo et al.; sizes of the official test vectors.
    "sikep434": Scheme(1, 330, 346),
    "sikep503": Scheme(2, 378, 402),
    "sikep610": Scheme(3, 462, 486),
    "sikep751": Scheme(5, 564, 596),
    # From the META.yml files of PQClean c3e6861, which pqm4 cc2c1b9 builds.
    "ml-kem-512": Scheme(1, 800, 768),
    "ml-kem-768": Scheme(3, 1184, 1088),
    "ml-kem-1024": Scheme(5, 1568, 1568),
    "hqc-128": Scheme(1, 2249, 4433),
    "hqc-192": Scheme(3, 4522, 8978),
    "hqc-256": Scheme(5, 7245, 14421),
    "ml-dsa-44": Scheme(2, 1312, 2420),
    "ml-dsa-65": Scheme(3, 1952, 3309),
    "ml-dsa-87": Scheme(5, 2592, 4627),
    "sphincs-sha2-128f-simple": Scheme(1, 32, 17088),
    "sphincs-sha2-128s-simple": Scheme(1, 32, 7856),
    # Sizes from api.h of pqm4 cc2c1b9. The levels are those of Falcon, which FN-DSA standardises.
    "fndsa_provisional-512": Scheme(1, 897, 666),
    "fndsa_provisional-1024": Scheme(5, 1793, 1280),
    # From bike_defs.h of mupq ddccced: a key has r = 12,323 or 24,659 bits, and a ciphertext 32 bytes more.
    "bikel1": Scheme(1, 1541, 1573),
    "bikel3": Scheme(3, 3083, 3115),
}


def _read() -> Iterator[Result]:
    """cited.csv numbers the three operations, since their names differ between primitives."""
    origins = {(origin.source, str(origin.clock_mhz)): origin for origin in (SEO, SEO_168, PQM4_2022, PQM4_2026)}

    def each(row: Mapping[str, str], figure: str) -> tuple[int, ...]:
        return tuple(int(cell) for number in "123" if (cell := row[f"{figure}_{number}"]))

    table = resources.files(__package__).joinpath("cited.csv").read_text(encoding="utf-8")
    for row in csv.DictReader(table.splitlines()):
        yield Result(
            row["scheme"],
            row["implementation"],
            origins[row["source"], row["clock_mhz"]],
            cycles=each(row, "cycles"),
            stack=each(row, "stack"),
            flash=int(row["flash"]) if row["flash"] else None,
            primitive=PRIMITIVES[row["primitive"]],
            runs=int(row["runs"]) if row["runs"] else None,
            ranges=tuple(zip(each(row, "least"), each(row, "most"), strict=True)),
        )


RESULTS = tuple(_read())
