import numpy as np
import pytest

from tensor_detector.detection.als import fit_discriminant


def planted(shape, strengths, count=1500, seed=0):
    """Samples around a non-zero mean, and their responses to a completely orthogonal tensor."""
    random = np.random.default_rng(seed)
    u, v, w = (np.linalg.qr(random.normal(size=(n, len(strengths))))[0] for n in shape)
    tensor = np.einsum("r,ir,jr,kr->ijk", strengths, u, v, w)
    samples = random.normal(2, 1, (count, *shape)).astype(np.float32)
    return samples, np.tensordot(samples, tensor, 3) + 0.7, tensor


@pytest.mark.parametrize("orthogonal", [False, True])
@pytest.mark.parametrize(("strengths", "tolerance"), [([3.0], 1e-3), ([3.0, 1.5, 0.7], 0.08)])
def test_recovers_a_planted_tensor(orthogonal, strengths, tolerance):
    samples, targets, tensor = planted((7, 5, 4), strengths, count=6000)
    fitted = fit_discriminant(samples, targets, len(strengths), 1e-6, orthogonal)
    assert np.linalg.norm(fitted.tensor - tensor) < tolerance * np.linalg.norm(tensor)


def test_the_bias_is_the_mean_shift_of_equation_8():
    samples, targets, _ = planted((6, 6, 3), [2.0, 1.0])
    fitted = fit_discriminant(samples, targets, 2, 1e-3)
    centred = np.tensordot(samples - samples.mean(axis=0), fitted.tensor, 3) + targets.mean()
    np.testing.assert_allclose(fitted.respond(samples), centred, atol=1e-3)


def test_complete_orthogonality_holds_in_each_mode_and_caps_the_rank():
    samples, targets, _ = planted((8, 6, 3), [2.0, 1.0, 0.5])
    fitted = fit_discriminant(samples, np.sign(targets - targets.mean()), 6, 1e-3, orthogonal=True)
    for factor in (fitted.u, fitted.v, fitted.w):
        unit = factor / np.linalg.norm(factor, axis=1, keepdims=True)
        np.testing.assert_allclose(unit @ unit.T, np.eye(3), atol=1e-3)


def test_further_terms_never_fit_worse():
    samples, targets, _ = planted((6, 6, 5), [2.0, 1.5, 1.0, 0.5])
    fits = [fit_discriminant(samples, targets, rank, 1e-3) for rank in (1, 2, 4)]
    errors = [np.mean((fit.respond(samples) - targets) ** 2) for fit in fits]
    assert errors == sorted(errors, reverse=True)


@pytest.mark.parametrize("orthogonal", [False, True])
def test_identical_samples_give_a_constant(orthogonal):
    samples = np.ones((10, 4, 4, 3), np.float32)
    fitted = fit_discriminant(samples, np.arange(10.0), 2, 0.1, orthogonal)
    np.testing.assert_allclose(fitted.respond(samples), 4.5, atol=1e-3)
