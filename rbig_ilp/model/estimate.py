"""A sample mean with its standard error."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike


class Estimate(NamedTuple):
    """An estimate of an expected value.

    Attributes
    ----------
    mean
        The sample mean. NaN if there are no samples.
    standard_error
        The standard error of the mean. NaN if there are fewer than two samples.
    """

    mean: float
    standard_error: float

    @classmethod
    def from_samples(cls, samples: ArrayLike) -> Self:
        """Estimate the mean from all elements of `samples`."""
        values = np.ravel(samples).astype(np.float64)
        mean = values.mean() if len(values) else math.nan
        standard_error = values.std(ddof=1) / math.sqrt(len(values)) if len(values) > 1 else math.nan
        return cls(float(mean), float(standard_error))
