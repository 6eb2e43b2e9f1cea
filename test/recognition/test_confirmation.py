import math

import cv2
import numpy as np
import pytest

from tensor_detector import Box, Detection, UserError, ViewClassifier
from tensor_detector.recognition.confirmation import Confirmer, ConfirmerSettings

SIDE = 96


def shelf(*crops):
    return np.hstack(
        [cv2.resize(crop, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for crop in crops]
    )


def at(place, track=None, name="thing"):
    return Detection(name, Box(place * SIDE, 0, SIDE, SIDE), 0.8, track)


def names(confirmer, frame, *detections):
    return [found.name for found in confirmer.step(frame, detections)]


def turned(crop, degrees):
    warp = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), degrees, 1)
    return cv2.warpAffine(shelf(crop), warp, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT)


@pytest.fixture
def classifier(crops, request):
    classifier = ViewClassifier(getattr(request, "param", "pixels"))
    for name in ("cup", "cat"):
        classifier.add_views(name, [crops[name]])
    return classifier


@pytest.fixture
def embedded(classifier, monkeypatch):
    """The crops that are embedded from now on."""
    crops, embed = [], classifier.embedder.embed
    monkeypatch.setattr(classifier.embedder, "embed", lambda new: crops.extend(new) or embed(new))
    return crops


BOTH_FEATURES = pytest.mark.parametrize("classifier", ["pixels", "dinov2"], indirect=True)


@BOTH_FEATURES
def test_a_foreign_detectors_boxes_get_our_names_and_lasting_ids(classifier, crops):
    confirmer, frame = Confirmer(classifier), shelf(crops["cup"], crops["rocket"], crops["cat"])
    detections = [at(0, name="41"), at(1, name="cup"), at(2, name="cup")]
    *_, before, now = (confirmer.step(frame, detections) for _ in range(4))
    assert now == before
    assert [(found.name, found.box) for found in now] == [("cup", at(0).box), ("cat", at(2).box)]
    assert now[0].track != now[1].track
    assert [name for name, _ in now[1].hypotheses] == ["cat", "cup"]
    assert now[1].hypotheses[0] == ("cat", now[1].score)


def test_given_ids_are_kept_unless_they_repeat(classifier, crops):
    frame = shelf(crops["cup"], crops["cat"])
    for given, expected in (([70, 0], [70, 0]), ([5, 5], [10**9, 10**9 + 1])):
        confirmed = Confirmer(classifier).step(frame, [at(0, given[0]), at(1, given[1])])
        assert [found.track for found in confirmed] == expected


@BOTH_FEATURES
def test_an_id_that_jumps_onto_something_else_is_caught_at_once(classifier, crops):
    confirmer = Confirmer(classifier)
    for shown, expected in (("cup", ["cup"]), ("helmet", []), ("cup", ["cup"])):
        for degrees in (0, 5, -5, 10):
            assert names(confirmer, turned(crops[shown], degrees), at(0, 1)) == expected


@BOTH_FEATURES
def test_an_id_that_creeps_onto_something_else_is_caught(classifier, crops):
    confirmer, frame = Confirmer(classifier), shelf(crops["cup"], crops["rocket"])
    said = [names(confirmer, frame, at(min(step / 48, 1), 1)) for step in range(70)]
    assert (said[0], said[-1]) == (["cup"], [])


def test_a_still_object_is_seldom_embedded_and_a_blurred_one_keeps_its_name(
    classifier, crops, embedded
):
    confirmer, sharp = Confirmer(classifier), shelf(crops["cup"])
    for step in range(150):
        frame = cv2.blur(sharp, (25, 25)) if step % 10 > 6 else sharp
        assert names(confirmer, frame, at(0, 1)) == ["cup"]
    assert len(embedded) <= 3
    assert all(np.array_equal(crop, sharp) for crop in embedded)


def test_the_budget_holds_under_a_flood_of_new_tracks_which_starves_nobody(
    classifier, crops, embedded
):
    settings = ConfirmerSettings(crops_a_frame=3, mean_crops_a_frame=0.25)
    confirmer = Confirmer(classifier, settings)
    for step in range(200):
        frame = shelf(crops["cup" if step < 100 else "cat"], *[crops["helmet"]] * 5)
        before = len(embedded)
        said = names(confirmer, frame, at(0, 0), *(at(n, 5 * step + n) for n in range(1, 6)))
        assert len(embedded) - before <= 3
    assert len(embedded) <= 0.25 * 240
    assert said == ["cat"]


def test_changes_of_the_classes_apply_to_the_next_frame(classifier, crops):
    confirmer, frame = Confirmer(classifier), shelf(crops["cup"], crops["rocket"])
    assert names(confirmer, frame, at(0), at(1)) == ["cup"]
    classifier.add_views("rocket", [crops["rocket"]])
    classifier.forget("cup")
    assert names(confirmer, frame, at(0), at(1)) == ["rocket"]
    classifier.forget("cat")
    classifier.forget("rocket")
    assert names(confirmer, frame, at(0), at(1)) == []


def test_reset_forgets_the_views_of_given_ids(classifier, crops, embedded):
    confirmer = Confirmer(classifier)
    for _ in range(2):
        confirmer.step(shelf(crops["cup"]), [at(0, 1)])
        confirmer.reset()
    assert len(embedded) == 2


def test_useless_and_repeated_boxes_are_left_out(classifier, crops):
    boxes = [(math.nan, 0, 9, 9), (0, 0, math.inf, 9), (50, 50, -9, -9), (999, 0, 9, 9)]
    useless = [Detection("thing", Box(*box), 1.0) for box in boxes]
    said = names(Confirmer(classifier), shelf(crops["cup"]), *useless, at(0), at(0, name="mug"))
    assert said == ["cup"]


def test_a_window_is_bounded(classifier, crops, monkeypatch):
    counts, classify = [], classifier.classify_vectors
    monkeypatch.setattr(
        classifier, "classify_vectors", lambda views: counts.append(len(views)) or classify(views)
    )
    poses = [turned(crops["cup"], degrees) for degrees in range(-60, 60, 2)]
    classifier.add_views("cup", poses)
    confirmer = Confirmer(classifier, ConfirmerSettings(window=3, recheck_frames=4))
    for frame in poses:
        assert names(confirmer, frame, at(0, 1)) == ["cup"]
    assert max(counts) == 3


def test_a_setting_must_be_positive():
    with pytest.raises(UserError, match="window"):
        ConfirmerSettings(window=0)


def test_an_id_that_slides_onto_a_taught_look_alike_takes_its_name(classifier, crops):
    cup = shelf(crops["cup"])
    twin = cv2.addWeighted(cup, 0.6, shelf(crops["helmet"]), 0.4, 0)
    poses = [turned(cup, degrees) for degrees in (-16, 0, 16)]
    classifier.add_views("cup", poses)
    classifier.add_views("twin", [twin])
    confirmer = Confirmer(classifier)
    said = [names(confirmer, frame, at(0, 1)) for frame in [*poses, *[twin] * 60]]
    assert (said[2], said[-1]) == (["cup"], ["twin"])


def test_a_track_that_was_lost_is_looked_at_again(classifier, crops, embedded):
    for gap, expected in ((0, 1), (6, 2)):
        confirmer = Confirmer(classifier)
        embedded.clear()
        confirmer.step(turned(crops["cup"], 0), [at(0, 1)])
        for _ in range(gap):
            confirmer.step(turned(crops["cup"], 0), [])
        confirmer.step(turned(crops["cup"], 8), [at(0, 1)])
        assert len(embedded) == expected


def test_a_doubtful_track_is_confirmed_only_once_it_has_lasted(classifier, crops):
    settings = ConfirmerSettings(clear_score=1, probation_frames=4)
    confirmer, frame = Confirmer(classifier, settings), turned(crops["cup"], 3)
    assert [names(confirmer, frame, at(0, 1)) for _ in range(5)] == [[]] * 3 + [["cup"]] * 2
