"""Correlation in the frequency domain (Bauckhage, Käster & Tsotsos, eq. 7), on FFTW."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
import pyfftw

# Plans that were timed would stall the first frame of a new size, and round differently each run.
_PLANNING = ("FFTW_ESTIMATE", "FFTW_DESTROY_INPUT")
_CACHED_PLANS = 96


class Transforms:
    """Batched real 2-D transforms, planned once. An instance belongs to one thread at a time."""

    def __init__(self) -> None:
        self.forward = lru_cache(_CACHED_PLANS)(lambda *shape: _plan(shape, inverse=False))
        self.inverse = lru_cache(_CACHED_PLANS)(lambda *shape: _plan(shape, inverse=True))


class FilterBank:
    """S filters of K components each, as spectra for planes of one shape.

    Component k of filter s is `rows[s].T @ spatial[k] @ columns[s]`, where `spatial` is
    (K, a, b), `rows` is (S, a, odd) and `columns` is (S, b, odd), with the centre in the middle.
    """

    def __init__(
        self, spatial: np.ndarray, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]
    ) -> None:
        self._shape = shape
        # Half a filter of zeros keeps the far edge from wrapping around.
        self._size = height, width = (
            _fast_length(shape[0] + rows.shape[2] // 2),
            _fast_length(shape[1] + columns.shape[2] // 2),
        )
        down = _waves(rows.shape[2], height) @ rows.transpose(0, 2, 1)
        across = columns @ _waves(columns.shape[2], width)[: width // 2 + 1].T
        scaled = (spatial / (height * width)).astype(np.complex64)
        self._spectra = down @ scaled[:, None] @ across  # (K, S, height, width / 2 + 1)

    def correlate(self, planes: np.ndarray, transforms: Transforms) -> np.ndarray:
        """(K, height, width) planes to (S, height, width) responses, valid until the next call."""
        height, width = self._shape
        components, filters = self._spectra.shape[:2]
        forward = transforms.forward(components, *self._size)
        inverse = transforms.inverse(filters, *self._size)
        forward.input_array[:] = 0
        forward.input_array[:, :height, :width] = planes
        forward.execute()
        # The components are summed before the inverse transform, so a filter needs only one.
        total = np.multiply(self._spectra[0], forward.output_array[0], out=inverse.input_array)
        for spectra, plane in zip(self._spectra[1:], forward.output_array[1:], strict=True):
            total += spectra * plane
        inverse.execute()
        return inverse.output_array[:, :height, :width]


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


def _fast_length(least: int) -> int:
    return min(odd << max((-(-least // odd) - 1).bit_length(), 1) for odd in (1, 3, 5))
