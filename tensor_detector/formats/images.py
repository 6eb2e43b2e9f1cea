"""Image files to upright uint8 BGR arrays.

Pillow decodes, because it reads the size before the pixels and raises on a truncated file,
where OpenCV 4 prints a warning and returns half a picture.
"""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from tensor_detector import limits
from tensor_detector.checks import check_image_size
from tensor_detector.errors import ErrorCode, UserError
from tensor_detector.formats.files import naming

# HEIC is listed so that a folder of such photos is refused aloud, not taken for empty.
IMAGE_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in "jpg jpeg jpe jfif png bmp tif tiff webp gif ppm pgm pnm heic heif".split()  # noqa: SIM905
)
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "GIF", "PPM")
_ORIENTATION_TAG = 0x0112
_SENSOR_BITS = (8, 10, 12, 14, 16)

# Pillow warns of odd metadata, which we do not use, and of sizes, which we limit ourselves.
warnings.filterwarnings("ignore", module=r"PIL\.")


@dataclass(frozen=True)
class ImageHeader:
    """The size of the upright picture, and the EXIF orientation (1 to 8) that makes it so."""

    width: int
    height: int
    orientation: int


def read_image(path: str | Path) -> np.ndarray:
    """The picture in a file, as a photo viewer shows it."""
    with naming(path), Path(path).open("rb") as file:
        return to_bgr(_pixels(file))


def decode_image(data: bytes) -> np.ndarray:
    """`read_image` for the bytes of a file."""
    return to_bgr(decode_pixels(data))


def decode_pixels(data: bytes) -> np.ndarray:
    """Upright pixels at their own depth: H×W for grey, H×W×3 BGR for the rest."""
    return _pixels(io.BytesIO(data))


def read_header(source: Path | bytes) -> ImageHeader:
    with (
        io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file,
        _opened(file) as picture,
    ):
        orientation = _orientation(picture)
        width, height = picture.size
        # Newer Pillow reports a TIFF's upright size, older Pillow its stored one.
        if tags := getattr(picture, "tag_v2", None):
            width, height = tags[256], tags[257]
    if orientation >= 5:
        width, height = height, width
    return ImageHeader(width, height, orientation)


def to_8_bits(pixels: np.ndarray) -> np.ndarray:
    """Scales by the smallest sensor depth that holds the values, so 12-bit data is not black."""
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype != np.uint16:
        pixels = np.nan_to_num(pixels.astype(np.float32), posinf=0).clip(0, None)
    peak = float(pixels.max())
    whites = [1] * (pixels.dtype.kind == "f") + [2**bits - 1 for bits in _SENSOR_BITS]
    return cv2.convertScaleAbs(pixels, alpha=255 / next((w for w in whites if peak <= w), peak))


def to_bgr(pixels: np.ndarray) -> np.ndarray:
    pixels = to_8_bits(pixels)
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR) if pixels.ndim == 2 else pixels


def _pixels(file: BinaryIO) -> np.ndarray:
    with _opened(file) as opened:
        deep = ";16" in str(opened.tile)
        opened.load()
        if deep and opened.mode in ("RGB", "RGBA") and opened.format != "BMP":
            # Pillow keeps only the high byte of 16-bit colour.
            file.seek(0)
            flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH
            pixels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), flags)
            if pixels is not None:
                return pixels
        picture = ImageOps.exif_transpose(opened) if _orientation(opened) > 1 else opened
        if picture.mode in ("L", "F"):
            return np.array(picture)
        if picture.mode.startswith("I"):
            return np.asarray(picture).clip(0, 65535).astype(np.uint16)
        rgb = picture if picture.mode == "RGB" else picture.convert("RGB")
        return cv2.cvtColor(np.asarray(rgb), cv2.COLOR_RGB2BGR)


def _orientation(picture: Image.Image) -> int:
    # Asked for EXIF that it has not met in the header, Pillow decodes a whole PNG to look on.
    if picture.format == "PNG" and "exif" not in picture.info:
        return 1
    value = picture.getexif().get(_ORIENTATION_TAG)
    return int(value) if value in range(1, 9) else 1


@contextmanager
def _opened(file: BinaryIO) -> Iterator[Image.Image]:
    """The image with only its header read, and its size within the limits."""
    try:
        picture = Image.open(file, formats=_FORMATS)
        check_image_size(*picture.size)
        yield picture
    except UserError:
        raise
    except Image.DecompressionBombError:
        raise UserError(
            ErrorCode.LIMIT_EXCEEDED,
            f"The image is far over the limit of {limits.MAX_IMAGE_PIXELS // 10**6} megapixels.",
        ) from None
    except UnidentifiedImageError:
        file.seek(0)
        raise UserError(ErrorCode.BAD_IMAGE, _why_unreadable(file.read(12))) from None
    except (OSError, SyntaxError, ValueError, EOFError):
        raise UserError(ErrorCode.BAD_IMAGE, "The image is truncated or damaged.") from None


def _why_unreadable(start: bytes) -> str:
    if not start:
        return "The image is empty: it has no bytes."
    if start.startswith((b"\xff\xd8", b"\x89PNG", b"II*\0", b"MM\0*")):
        return "The image is truncated or damaged."
    if start[4:] in (b"ftypheic", b"ftypheix", b"ftypmif1", b"ftypavif"):
        return "The image is HEIC or AVIF, which I cannot read; save it as JPEG."
    return "This is not a JPEG, PNG, BMP, TIFF, WebP, GIF or PNM image."
