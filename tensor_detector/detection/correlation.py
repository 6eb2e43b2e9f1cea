"""Correlation in the frequency domain (Bauckhage, Käster & Tsotsos, eq. 7), on FFTW."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np
import pyfftw

# Plans that were timed would stall the first frame of a new size, and round differently each run.
_PLANNING = ("FFTW_ESTIMATE", "FFTW_DESTROY_INPUT")
_CACHED_PLANS = 96
# Lengths for which FFTW's untimed plans are good: 36 takes a quarter less a cell than 40.
_SHORT_LENGTHS = (8, 12, 16, 20, 32, 36, 48, 64)
_LONG_FACTORS = (1, 3, 5, 9, 15)


class Transforms:
    """Batched real 2-D transforms, planned once. An instance belongs to one thread at a time."""

    def __init__(self) -> None:
        self.forward = lru_cache(_CACHED_PLANS)(lambda *shape: _plan(shape, inverse=False))
        self.inverse = lru_cache(_CACHED_PLANS)(lambda *shape: _plan(shape, inverse=True))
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
        down = _waves(rows.shape[2], height) @ rows.transpose(0, 2, 1)
        across = columns @ _waves(columns.shape[2], width)[: width // 2 + 1].T
        scaled = (spatial / (height * width)).astype(np.complex64)
        self._spectra = down @ scaled[:, None] @ across  # (K, S, height, width / 2 + 1)

    def correlate(self, planes: np.ndarray, transforms: Transforms) -> np.ndarray:
        """(K, height, width) planes to (S, height, width) responses, valid until the next call."""
        height, width = self.shape
        components, filters = self._spectra.shape[:2]
        forward = transforms.forward(components, *self._size)
        inverse = transforms.inverse(filters, *self._size)
        if self._size != self.shape:
            forward.input_array.fill(0)
        forward.input_array[:, :height, :width] = planes
        forward.execute()
        products = transforms.scratch(self._spectra.shape)
        np.multiply(self._spectra, forward.output_array[:, None], out=products)
        # The components are summed before the inverse transform, so a filter needs only one.
        np.matmul(
            np.ones(components, np.float32),
            products.view(np.float32).reshape(components, -1),
            out=inverse.input_array.view(np.float32).ravel(),
        )
        inverse.execute()
        responses = inverse.output_array[:, :height, :width]
        for response, (top, bottom, left, right) in zip(responses, self._margins, strict=False):
            response[:top] = response[height - bottom :] = -np.inf
            response[:, :left] = response[:, width - right :] = -np.inf
        return responses


def _plan(shape: tuple[int, ...], inverse: bool) -> pyfftw.FFTW:
    real = pyfftw.empty_aligned(shape, "float32")
    spectrum = pyfftw.empty_aligned((*shape[:-1], shape[-1] // 2 + 1), "complex64")
    if inverse:
        return pyfftw.FFTW(spectrum, real, (1, 2), "FFTW_BACKWARD", _PLANNING)
    return pyfftw.FFTW(real, spectrum, (1, 2), "FFTW_FORWARD", _PLANNING)


@lru_cache(maxsize=128)
def _waves(taps: int, length: int) -> np.ndarray:
    """The conjugate Fourier matrix (length, taps) for taps around a centre."""
    phases = np.outer(np.arange(length), np.arange(taps) - taps // 2) / length
    return np.exp(2j * np.pi * phases).astype(np.complex64)


def _reach(taps: np.ndarray) -> np.ndarray:
    """(S, 2): how many cells each filter covers before its centre, and after it."""
    used = taps.any(axis=1)
    return taps.shape[2] // 2 - np.column_stack([used.argmax(axis=1), used[:, ::-1].argmax(axis=1)])


def _fast_length(least: int) -> int:
    if least <= _SHORT_LENGTHS[-1]:
        return next(length for length in _SHORT_LENGTHS if length >= least)
    return min(odd << (math.ceil(least / odd) - 1).bit_length() for odd in _LONG_FACTORS)
