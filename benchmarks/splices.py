"""Test videos with other scenes and look-alikes cut in, or seen through a turning head."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from skimage import data as photos

from benchmarks.protocols import Protocols, sets_folder
from tensor_detector.boxes import Box
from tensor_detector.formats.annotations import evenly_spaced

VIDEOS = ("otb_coke", "otb_tiger1", "scbt_black_mug")
RUN = 30  # frames in each spliced run
DECOY_POOL = 25  # photos of each set
SIZE = (640, 480)
SHAKE = 3.0  # pixels a frame, of the camera that films a still photo
TOP_SPEED = 0.25  # frame widths a frame: 450°/s at 30 Hz through a 60° lens
EXPOSURE = 0.25  # of the time between frames: 8 ms at 30 Hz

OWN, OTHER_SCENE, LOOK_ALIKE = KINDS = ("own video", "other scenes", "look-alikes")


@dataclass(frozen=True)
class Shot:
    image: np.ndarray
    boxes: Sequence[Box] = ()
    kind: str = OWN


def plain(protocols: Protocols, video: str) -> list[Shot]:
    test = protocols.split(video, "test")
    return [Shot(image.load(), image.boxes[test.names[0]]) for image in test.images]


def spliced(protocols: Protocols, video: str) -> Iterator[Shot]:
    """The video, cut at even steps by runs of the other videos and of look-alikes."""
    rng = np.random.default_rng(0)
    others = [protocols.split(other, "test").images[:RUN] for other in VIDEOS if other != video]
    look_alikes = _look_alikes(protocols, video)
    *parts, last = _parts(plain(protocols, video), len(others) + len(look_alikes) + 1)
    for part, images in zip(parts, others, strict=False):
        yield from part
        yield from (Shot(image.load(), kind=OTHER_SCENE) for image in images)
    for part, (photo, box) in zip(parts[len(others) :], look_alikes, strict=True):
        yield from part
        # It appears where the object just was, and as large, so that the id slides onto it.
        yield from _filmed(photo, box, part[-1].boxes[0], rng)
    yield from last


def decoyed(protocols: Protocols, video: str) -> Iterator[Shot]:
    """The video, cut by a run of the photo of each other set that its detector likes best."""
    rng, detector = np.random.default_rng(0), protocols.taught(video).detector
    others = [other for other in protocols.sets if other != video]
    *parts, last = _parts(plain(protocols, video), len(others) + 1)
    for part, other in zip(parts, others, strict=True):
        pool = (image.load() for image in protocols.test_images(other, DECOY_POOL))
        photo, found = max(
            ((photo, found) for photo in pool for found in detector.detect(photo, min_score=0.0)),
            key=lambda pair: pair[1].score,
        )
        yield from part
        yield from _filmed(photo, found.box, found.box, rng, photo.shape[1::-1])
    yield from last


def panned(protocols: Protocols, video: str) -> Iterator[Shot]:
    """The video on a wall of other photos, before a head that jerks to and fro, with its blur."""
    rng = np.random.default_rng(0)
    size = np.array(SIZE)
    tiles = [
        cv2.resize(image.load(), SIZE)
        for image in evenly_spaced(protocols.split("microcontrollers", "train").images, 9)
    ]
    wall = np.vstack([np.hstack(tiles[row : row + 3]) for row in (0, 3, 6)])
    gaze = goal = np.zeros(2)
    for index, shot in enumerate(plain(protocols, video)):
        (box,) = shot.boxes
        if index % 6 == 0:  # look so that the object lands anywhere in the picture
            goal = (box.centre.x, box.centre.y) - rng.uniform(0.15, 0.85, 2) * size
        step = (goal - gaze) * min(1, TOP_SPEED * SIZE[0] / (np.hypot(*(goal - gaze)) + 1e-9))
        gaze = gaze + step
        height, width = shot.image.shape[:2]
        wall[SIZE[1] : SIZE[1] + height, SIZE[0] : SIZE[0] + width] = shot.image
        x, y = np.round(gaze).astype(int).tolist()
        image = Box(SIZE[0] + x, SIZE[1] + y, *SIZE).crop(wall)
        moved = Box(box.x - x, box.y - y, box.width, box.height).inside(image)
        yield Shot(_blurred(image, step * EXPOSURE), [moved] if moved.area > box.area / 2 else [])


def _parts(shots: list[Shot], count: int) -> list[list[Shot]]:
    return [shots[part[0] : part[-1] + 1] for part in np.array_split(range(len(shots)), count)]


def _look_alikes(protocols: Protocols, video: str) -> list[tuple[np.ndarray, Box]]:
    """Four things of the object's kind: other cans, other animals, other mugs."""

    def boxed(set_name: str, name: str) -> tuple[np.ndarray, Box]:
        """The test photo that shows it largest."""
        images = protocols.split(set_name, "test").holding(name)
        image = max(images, key=lambda image: image.boxes[name][0].area)
        return image.load(), image.boxes[name][0]

    def toy(name: str) -> tuple[np.ndarray, Box]:
        path = sets_folder().parent / "views" / "eth80" / name[:-2] / name / "066-063.jpg"
        return cv2.imread(str(path)), Box(10, 10, 108, 108)

    if video == "otb_coke":
        cans = ("tomato_sauce", "corn", "mushrooms")
        return [*(boxed("hmi2_kitchen", can) for can in cans), boxed("fridge_grocery", "joghurt")]
    if video == "otb_tiger1":
        cat = photos.chelsea()[..., ::-1].copy(), Box(70, 10, 310, 280)
        return [cat, toy("dog01"), toy("cow01"), boxed("fridge_grocery", "orange")]
    coffee = photos.coffee()[..., ::-1].copy(), Box(170, 15, 245, 290)
    return [boxed("mug_rooms", "white_mug"), coffee, toy("cup01"), toy("cup04")]


def _filmed(
    photo: np.ndarray, box: Box, place: Box, rng: np.random.Generator, size: Sequence[int] = SIZE
) -> Iterator[Shot]:
    """A run from a shaky camera that starts with `box` of the photo at `place`."""
    centre = (box.centre.x, box.centre.y)
    offset = np.subtract((place.centre.x, place.centre.y), centre)
    scale = (place.area / box.area) ** 0.5
    photo = cv2.GaussianBlur(photo, (0, 0), 0.4 / scale) if scale < 1 else photo
    for x, y, roll in np.cumsum(rng.normal(0, (SHAKE, SHAKE, 1), (RUN, 3)), axis=0):
        warp = cv2.getRotationMatrix2D(centre, roll, scale)
        warp[:, 2] += np.add(offset, (x, y))
        yield Shot(
            cv2.warpAffine(photo, warp, size, borderMode=cv2.BORDER_REPLICATE), kind=LOOK_ALIKE
        )


def _blurred(image: np.ndarray, travel: np.ndarray) -> np.ndarray:
    x, y = np.round(travel / 2).astype(int).tolist()
    streak = np.zeros((2 * abs(y) + 1, 2 * abs(x) + 1), np.float32)
    cv2.line(streak, (abs(x) - x, abs(y) - y), (abs(x) + x, abs(y) + y), 1)
    return cv2.filter2D(image, -1, streak / streak.sum())
