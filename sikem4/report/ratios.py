"""Ratios of mean cycles, and how far they can be trusted.

Every interval is Student's, on the logarithm of a mean, whose error is far less skewed than the times of a scheme
that retries. That also makes the interval of a ratio the inverse of its inverse's.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

CONFIDENCE = 0.95
# Two runs of a scheme that retries often take the same number of tries, and then claim a spread of nothing.
LEAST_RUNS = 3

_WIDEST = 14  # an exponent that says "anything" as well as a larger one, and does not overflow


@dataclass(frozen=True)
class Ratio:
    """Our cycles over theirs, so below 1 is faster. With too few runs to tell, there is no interval."""

    value: float
    low: float | None = None
    high: float | None = None
    paired: bool = False

    @property
    def differs(self) -> bool:
        return self.low is not None and self.high is not None and not self.low <= 1 <= self.high

    @property
    def tells(self) -> bool:
        """Whether it shows a difference, or else rules out one of a factor of two."""
        return self.differs or (self.high is not None and self.high < 2 * self.value)

    @property
    def interval(self) -> tuple[float, float] | None:
        return None if self.low is None or self.high is None else (self.low, self.high)

    @property
    def inverse(self) -> "Ratio":
        """The speed-up."""
        return Ratio(1 / self.value, self.high and 1 / self.high, self.low and 1 / self.low, self.paired)

    def widened(self, share: float) -> "Ratio":
        """With an error that more runs do not shrink, such as a model's."""
        return Ratio(
            self.value, self.low and self.low / (1 + share), self.high and self.high * (1 + share), self.paired
        )


@dataclass(frozen=True)
class Mean:
    """What an unpaired interval needs to know of one side."""

    value: float
    runs: int
    deviation: float | None = None  # the sample's standard deviation

    @classmethod
    def of(cls, samples: Sequence[int]) -> "Mean":
        return cls(statistics.fmean(samples), len(samples), statistics.stdev(samples) if samples[1:] else None)

    @classmethod
    def within(cls, value: int, runs: int, least: int, most: int) -> "Mean":
        """From a table of pqm4's. By Bhatia and Davis's inequality, no runs within that range vary more than this."""
        variance = max(0, (most - value) * (value + 1 - least))  # the mean has lost its fraction
        return cls(value, runs, math.sqrt(variance * runs / (runs - 1)) if runs > 1 else None)

    @property
    def freedom(self) -> int:
        return 0 if self.deviation is None else self.runs - 1

    @property
    def relative_variance(self) -> float:
        return ((self.deviation or 0) / self.value) ** 2

    @property
    def interval(self) -> tuple[float, float] | None:
        if self.freedom < LEAST_RUNS - 1 or not self.value:
            return None
        margin = _margin(self.relative_variance / self.runs, self.freedom, CONFIDENCE)
        return self.value / margin, self.value * margin


def exact(value: float, *, paired: bool = False) -> Ratio:
    return Ratio(value, value, value, paired)


def paired(ours: Sequence[int], theirs: Sequence[int], confidence: float = CONFIDENCE) -> Ratio:
    """For runs on the same inputs, in the same order. What an input costs both sides cancels."""
    our_mean, their_mean = statistics.fmean(ours), statistics.fmean(theirs)
    value = our_mean / their_mean
    if len(ours) < LEAST_RUNS:
        return Ratio(value, paired=True)
    residuals = [our / our_mean - their / their_mean for our, their in zip(ours, theirs, strict=True)]
    margin = _margin(statistics.variance(residuals) / len(ours), len(ours) - 1, confidence)
    return Ratio(value, value / margin, value * margin, paired=True)


def unpaired(ours: Mean, theirs: Mean, confidence: float = CONFIDENCE) -> Ratio:
    """The wider of the pooled interval and Welch's.

    Welch's alone trusts a few runs that happened to miss the long tail. The pooled one alone fails where the side with
    fewer runs really varies more.
    """
    value, sides = ours.value / theirs.value, (ours, theirs)
    freedom = ours.freedom + theirs.freedom
    if freedom < 2 * (LEAST_RUNS - 1):
        return Ratio(value)
    pooled = sum(side.relative_variance * side.freedom for side in sides) / freedom
    margin = _margin(pooled / ours.runs + pooled / theirs.runs, freedom, confidence)
    if pooled and min(ours.freedom, theirs.freedom) >= LEAST_RUNS - 1:
        shares = [side.relative_variance / side.runs for side in sides]
        welch = sum(shares) ** 2 / sum(share**2 / side.freedom for share, side in zip(shares, sides, strict=True))
        margin = max(margin, _margin(sum(shares), welch, confidence))
    return Ratio(value, value / margin, value * margin)


def against_published(
    samples: Sequence[int], mean: float, runs: int | None = None, model_error: float = 0, *, steady: bool = False
) -> Ratio:
    """Our runs over a published mean, whose own runs are taken to vary as ours do. If their number is unknown, it is 1.

    `steady` vouches that the time does not depend on the input, so that one run is enough.
    """
    ratio = unpaired(Mean.of(samples), Mean(mean, runs or 1))
    return (exact(ratio.value) if steady and ratio.low is None else ratio).widened(model_error)


def _margin(variance: float, freedom: float, confidence: float) -> float:
    """The factor between an estimate and each end of its interval, given the variance of its logarithm."""
    if not variance:
        return 1
    from scipy.special import stdtrit  # slow to import, and one run needs none of it

    half_width = float(stdtrit(freedom, (1 + confidence) / 2)) * math.sqrt(variance)
    # The plain interval is too narrow for skewed times. This is the next term of -log(1 - half_width), which would
    # reach as far below the estimate as an interval on the mean itself.
    return math.exp(min(half_width + half_width**2 / 2, _WIDEST))
