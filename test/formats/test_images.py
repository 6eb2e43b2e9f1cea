import struct
import tracemalloc
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from tensor_detector.checks import check_image
from tensor_detector.errors import ErrorCode, UserError
from tensor_detector.formats.images import decode_image, read_header, read_image, write_image

pytestmark = pytest.mark.filterwarnings("ignore:Corrupt EXIF", "ignore:Image size")


def encoded(image, suffix, *options):
    return cv2.imencode(suffix, image, list(options))[1].tobytes()


@pytest.mark.parametrize("suffix", [".png", ".bmp", ".tiff", ".ppm", ".webp", ".JPG"])
def test_formats_round_trip_under_any_name(tmp_path, photo, difference, suffix):
    path = tmp_path / "Tässe 杯 100%" / f"a b{suffix}"
    write_image(path, photo)
    image = read_image(path)
    assert difference(image, photo) < 4
    assert image.flags.c_contiguous and image.flags.writeable


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tiff", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied(tmp_path, photo, difference, orientation, suffix):
    picture = Image.fromarray(photo[..., ::-1].copy())
    picture.getexif()[0x0112] = orientation
    path = tmp_path / f"phone{suffix}"
    quality = {} if suffix == ".tiff" else {"quality": 95}
    picture.save(path, exif=picture.getexif().tobytes(), **quality)
    upright = np.asarray(ImageOps.exif_transpose(picture))[..., ::-1]
    assert difference(read_image(path), upright) < 4
    header = read_header(path)
    assert (header.height, header.width) == upright.shape[:2]


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [
        ("L", ".jpg"),
        ("LA", ".png"),
        ("P", ".png"),
        ("1", ".png"),
        ("RGBA", ".png"),
        ("CMYK", ".jpg"),
    ],
)
def test_pixel_modes(tmp_path, photo, difference, mode, suffix):
    picture = Image.fromarray(photo[..., ::-1].copy()).convert(mode)
    picture.save(tmp_path / f"a{suffix}", quality=95)
    expected = np.asarray(picture.convert("RGB"))[..., ::-1]
    assert difference(read_image(tmp_path / f"a{suffix}"), expected) < 3


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize("grey", [True, False])
def test_16_bits_are_scaled_by_the_sensor_depth(photo, difference, suffix, bits, grey):
    expected = photo[..., [1, 1, 1]] if grey else photo
    deep = np.round(expected / 255 * (2**bits - 1)).astype(np.uint16)
    assert difference(decode_image(encoded(deep[..., 0] if grey else deep, suffix)), expected) == 0


def test_float_tiff(photo, difference):
    data = encoded(photo[..., 1] / np.float32(255), ".tiff")
    assert difference(decode_image(data), photo[..., [1, 1, 1]]) == 0


@pytest.mark.parametrize("tail", [b"\0" * 100, b"a motion photo's video"])
def test_bytes_after_a_jpeg_do_no_harm(photo, difference, tail):
    data = encoded(photo, ".jpg")
    assert difference(decode_image(data + tail), decode_image(data)) < 0.5


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".tiff", ".webp"])
@pytest.mark.parametrize("share", [0.01, 0.5, 0.95])
def test_truncated_file_is_refused_quietly(tmp_path, photo, capfd, suffix, share):
    data = encoded(photo, suffix)
    (tmp_path / f"cut{suffix}").write_bytes(data[: int(len(data) * share)])
    with pytest.raises(UserError, match=rf"cut\{suffix}: the image is truncated"):
        read_image(tmp_path / f"cut{suffix}")
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("size", [(9000, 9000), (12000, 12000), (60000, 60000), (20000, 1)])
def test_oversized_image_is_refused_from_its_header(photo, size):
    data = bytearray(encoded(photo, ".png"))
    data[16:24] = struct.pack(">II", *size)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    tracemalloc.start()
    with pytest.raises(UserError, match="limit") as caught:
        decode_image(bytes(data))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert caught.value.code == ErrorCode.LIMIT_EXCEEDED
    assert peak < 10e6


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "no bytes"),
        (b"<html>Not found</html>", "not a JPEG"),
        (b"\0\0\0\x18ftypheic\0\0\0\0", "HEIC"),
    ],
)
def test_what_is_no_image_is_refused_with_its_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(UserError, match=rf"a\.jpg.*{cause}"):
        read_image(tmp_path / "a.jpg")


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from([".jpg", ".png", ".bmp", ".tiff", ".webp", ".ppm"]),
    st.lists(st.tuples(st.integers(0, 700), st.integers(0, 255)), min_size=1, max_size=6),
)
def test_damage_gives_an_image_or_a_sentence(photo, suffix, damage):
    data = bytearray(encoded(photo[:16, :16], suffix))
    for position, value in damage:
        data[position % len(data)] = value
    try:
        image = decode_image(bytes(data))
    except UserError as error:
        assert error.code in (ErrorCode.BAD_IMAGE, ErrorCode.LIMIT_EXCEEDED)
    else:
        check_image(image)


def test_write_errors(tmp_path, photo):
    with pytest.raises(UserError, match=r"must end in \.png"):
        write_image(tmp_path / "a.doc", photo)
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="Cannot write"):
        write_image(tmp_path / "file" / "a.png", photo)
