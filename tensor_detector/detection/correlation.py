"""Correlation in the frequency domain (Bauckhage, Käster & Tsotsos, eq. 7), on FFTW."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np
import pyfftw

# Plans that were timed would stall the first frame of a new size, and round differently each run.
_PLANNING = ("FFTW_ESTIMATE",)
_CACHED_PLANS = 128
_SMALL_PLANE = 64 * 64
_ROW_PADDING = 7  # aligns the rows of half spectra, whose length is one more than a round number
# Lengths for which FFTW's untimed plans are good: 36 takes a quarter less a cell than 40.
_SHORT_LENGTHS = (8, 12, 16, 20, 32, 36, 48, 64)
_LONG_FACTORS = (1, 3, 5, 9)  # times a power of two


class Plan:
    """A batch of real 2-D transforms, one way, between planes (N, rows, width) and spectra.

    The planes are zero from `rows` to `height`, or not wanted there. Spectra lie transposed, as
    (N, width / 2 + 1, height). Untimed, two such passes are faster than FFTW's own 2-D plan.
    """

    def __init__(self, inverse: bool, count: int, rows: int, height: int, width: int) -> None:
        bins = width // 2 + 1
        self.planes = pyfftw.zeros_aligned((count, rows, width), "float32")
        self.spectra = pyfftw.zeros_aligned((count, bins, height), "complex64")
        between = pyfftw.zeros_aligned((count, height, bins + _ROW_PADDING), "complex64")[
            ..., :bins
        ]
        passes = [
            (self.planes, between[:, :rows], 2),
            (between, self.spectra.transpose(0, 2, 1), 1),
        ]
        if inverse:
            passes = [(target, source, axis) for source, target, axis in reversed(passes)]
        direction = "FFTW_BACKWARD" if inverse else "FFTW_FORWARD"
        self._passes = [
            pyfftw.FFTW(source, target, (axis,), direction, _PLANNING)
            for source, target, axis in passes
        ]

    def execute(self) -> None:
        for one_axis in self._passes:
            one_axis.execute()


class Transforms:
    """Plans and their buffers, made once. An instance belongs to one thread at a time."""

    def __init__(self) -> None:
        self.plan = lru_cache(_CACHED_PLANS)(Plan)
        self._scratch = np.empty(0, np.complex64)

    def scratch(self, shape: tuple[int, ...]) -> np.ndarray:
        size = math.prod(shape)
        if size > len(self._scratch):
            self._scratch = np.empty(size, np.complex64)
        return self._scratch[:size].reshape(shape)


class FilterBank:
    """S filters of K components each, as spectra for planes of one shape.

    Component k of filter s is `rows[s].T @ spatial[k] @ columns[s]`, where `spatial` is
    (K, a, b), `rows` is (S, a, odd) and `columns` is (S, b, odd), with the centre in the middle.
    With `overhang`, planes are zero beyond their edges; without, filters that reach there give −∞.
    """

    def __init__(
        self,
        spatial: np.ndarray,
        rows: np.ndarray,
        columns: np.ndarray,
        shape: tuple[int, int],
        overhang: bool = True,
    ) -> None:
        self.shape = shape
        # Half a filter of zeros keeps the far edge from wrapping around.
        self._size = height, width = (
            _fast_length(shape[0] + overhang * (rows.shape[2] // 2)),
            _fast_length(shape[1] + overhang * (columns.shape[2] // 2)),
        )
        self._margins = [] if overhang else np.hstack([_reach(rows), _reach(columns)]).tolist()
        down = rows @ _waves(rows.shape[2], height).T
        across = _waves(columns.shape[2], width)[: width // 2 + 1] @ columns.transpose(0, 2, 1)
        scaled = (spatial.transpose(0, 2, 1) / (height * width)).astype(np.complex64)
        self._spectra = across @ scaled[:, None] @ down  # (K, S, width / 2 + 1, height)

    def correlate(self, planes: np.ndarray, transforms: Transforms) -> np.ndarray:
        """(K, height, width) planes to (S, height, width) responses, valid until the next call."""
        height, width = self.shape
        components, filters = self._spectra.shape[:2]
        # Small planes go together, for fewer calls; large ones singly, to stay in the cache.
        together = components if math.prod(self._size) <= _SMALL_PLANE else 1
        forward = transforms.plan(False, together, height, *self._size)
        inverse = transforms.plan(True, filters, height, *self._size)
        forward.planes[:, :, width:] = 0
        # The components are summed before the inverse transform, so a filter needs only one.
        for component, spectra in enumerate(self._spectra):
            if not component % together:
                forward.planes[:, :, :width] = planes[component : component + together]
                forward.execute()
            plane = forward.spectra[component % together]
            if component:
                products = plane[None] if filters == 1 else transforms.scratch(spectra.shape)
                inverse.spectra += np.multiply(spectra, plane, out=products)
            else:
                np.multiply(spectra, plane, out=inverse.spectra)
        inverse.execute()
        responses = inverse.planes[:, :, :width]
        for response, (top, bottom, left, right) in zip(responses, self._margins, strict=False):
            response[:top] = response[height - bottom :] = -np.inf
            response[:, :left] = response[:, width - right :] = -np.inf
        return responses


@lru_cache(maxsize=128)
def _waves(taps: int, length: int) -> np.ndarray:
    """The conjugate Fourier matrix (length, taps) for taps around a centre."""
    phases = np.outer(np.arange(length), np.arange(taps) - taps // 2) / length
    return np.exp(2j * np.pi * phases).astype(np.complex64)


def _reach(taps: np.ndarray) -> np.ndarray:
    """(S, 2): how many cells each filter covers before its centre, and after it."""
    used = np.abs(taps).sum(axis=1) > 0
    return taps.shape[2] // 2 - np.column_stack([used.argmax(axis=1), used[:, ::-1].argmax(axis=1)])


def _fast_length(least: int) -> int:
    if least <= _SHORT_LENGTHS[-1]:
        return next(length for length in _SHORT_LENGTHS if length >= least)
    return min(odd << (math.ceil(least / odd) - 1).bit_length() for odd in _LONG_FACTORS)
