import cv2
import numpy as np
import pytest

from tensor_detector import Box, ErrorCode, Sample, UserError, ViewClassifier
from tensor_detector.formats.annotations import evenly_spaced, read_annotations
from tensor_detector.recognition.views import taught_views, view_of


@pytest.fixture
def pixels():
    return ViewClassifier("pixels")


def seen_later(photo, box):
    """Rolled, smaller, darker and loosely boxed."""
    warp = cv2.getRotationMatrix2D((box.centre.x, box.centre.y), 15, 0.5)
    frame = cv2.convertScaleAbs(cv2.warpAffine(photo, warp, photo.shape[1::-1]), alpha=0.7)
    return view_of(frame, Box.around(box.centre, box.width * 0.55, box.height * 0.5))


def test_one_box_of_one_object_is_enough_to_know_it_from_others(things):
    classifier = ViewClassifier()
    later = {
        name: classifier.embedder.embed([seen_later(*thing)]) for name, thing in things.items()
    }
    for name, (photo, box) in things.items():
        classifier.add_views(name, taught_views(Sample(photo, [box])))
        for asked, vectors in later.items():
            assert classifier.classify_vectors(vectors).name == (name if asked == name else None)
        classifier.forget(name)


def test_a_mug_is_known_in_other_rooms_and_the_block_beside_it_is_not(data):
    train, test = (read_annotations(data / f"detect/mug_rooms/{s}.json") for s in ("train", "test"))
    classifier = ViewClassifier()
    for _, sample in train.samples("white_mug", 3):
        classifier.add_views("mug", taught_views(sample))

    def accepted(name):
        views = (view_of(i.load(), i.boxes[name][0]) for i in evenly_spaced(test.images, 20))
        return np.mean([classifier.classify([view]).name == "mug" for view in views])

    assert accepted("white_mug") >= 0.9
    assert accepted("black_block") <= 0.1


def test_classes_come_grow_and_go(pixels, crops):
    assert pixels.classify([crops["cup"]]).scores == {}
    pixels.add_views("Blue  Cup", [crops["cup"]])
    pixels.add_views("cat", [crops["cat"]])
    assert pixels.classify([crops["rocket"]]).name is None
    pixels.add_views("blue cup ", [crops["rocket"]])
    assert pixels.names == ["Blue Cup", "cat"]
    assert {pixels.classify([crops[name]]).name for name in ("cup", "rocket")} == {"Blue Cup"}
    assert list(pixels.classify([crops["cat"]]).scores) == ["cat", "Blue Cup"]
    pixels.forget("BLUE CUP")
    assert pixels.classify([crops["cup"]]).name is None
    with pytest.raises(UserError, match="did you mean cat"):
        pixels.forget("cap")


def test_stored_vectors_give_the_same_model_as_crops(pixels, crops):
    for crop in crops.values():
        pixels.add_views("all", [crop])
    restored = ViewClassifier("pixels")
    restored.set_vectors("all", restored.embedder.embed([crops["cup"][::-1]]))
    restored.set_vectors("all", restored.embedder.embed(list(crops.values())))
    query = [crops["cat"][20:], crops["cup"][::-1]]
    assert restored.classify(query).scores == pytest.approx(pixels.classify(query).scores, abs=1e-5)


@pytest.mark.parametrize("count", [200, 20_000])
def test_one_new_view_counts_beside_any_number_of_old_ones(pixels, count):
    rng = np.random.default_rng(0)
    old = rng.normal(size=(40, 256))[rng.integers(40, size=count)] + rng.normal(size=256)
    new = rng.normal(size=(1, 256))
    pixels.set_vectors("cup", np.concatenate([old + rng.normal(0, 0.3, old.shape), new]))
    assert pixels.classify_vectors(new).name == "cup"


def test_a_look_alike_is_refused_once_it_is_marked(pixels, crops):
    look_alike = cv2.addWeighted(crops["cup"], 0.8, crops["cup"][::-1], 0.2, 0)
    pixels.add_views("cup", [crops["cup"]])
    pixels.set_negatives("cup", pixels.embedder.embed([look_alike]))
    assert pixels.classify([look_alike]).name is None
    assert pixels.classify([crops["cup"][2:]]).name == "cup"
    pixels.set_negatives("cup", pixels.embedder.embed([]))
    assert pixels.classify([look_alike]).name == "cup"


@pytest.mark.parametrize("features", ["pixels", "dinov2"])
def test_crops_of_any_size_and_blank_ones_give_scores(features, crops):
    odd = [np.zeros(shape, np.uint8) for shape in ((1, 1, 3), (2, 3000, 3), (3000, 2000, 3))]
    classifier = ViewClassifier(features)
    classifier.add_views("odd", odd)
    classifier.add_views("cup", [crops["cup"]] * 3)
    for query in (odd, [crops["cup"], crops["cup"][::5, ::2]]):
        result = classifier.classify(query)
        assert all(0 <= score <= 1 for score in result.scores.values())
    assert result.name == "cup"


def test_bad_input_gets_a_sentence_and_changes_nothing(pixels, crops):
    cup = crops["cup"]
    pixels.add_views("cup", [cup])
    before = pixels.classify([cup]), pixels.revision
    for code, call, *arguments in (
        (ErrorCode.BAD_IMAGE, pixels.classify, []),
        (ErrorCode.BAD_IMAGE, pixels.add_views, "cup", []),
        (ErrorCode.BAD_IMAGE, pixels.add_views, "cup", [cup, cup[:0]]),
        (ErrorCode.BAD_IMAGE, pixels.add_views, "cup", [cup / 255]),
        (ErrorCode.BAD_IMAGE, pixels.add_views, "cup", cup),
        (ErrorCode.BAD_IMAGE, pixels.set_vectors, "cup", np.full((2, 256), np.nan)),
        (ErrorCode.BAD_IMAGE, pixels.set_vectors, "cup", np.ones((2, 384))),
        (ErrorCode.BAD_NAME, pixels.add_views, " ", [cup]),
        (ErrorCode.BAD_SETTING, ViewClassifier, "sift"),
        (ErrorCode.BAD_SETTING, ViewClassifier, "dinov2", 0),
    ):
        with pytest.raises(UserError) as caught:
            call(*arguments)
        assert caught.value.code == code
    assert (pixels.classify([cup]), pixels.revision) == before
