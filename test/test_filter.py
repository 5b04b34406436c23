"""The filter and the learning of its noises, on systems that have nothing to do with cars."""

import numpy as np
import pytest
from scipy.linalg import block_diag

from path_tracker.estimation.filter import Filter
from path_tracker.estimation.noise import Noise, Source, Step, smooth

F, H = np.array([[1.0, 0.1], [-0.2, 0.9]]), np.array([[1.0, 0.0], [0.5, 2.0]])
Q, R = np.array([0.01, 0.04]), np.array([0.2, 0.1])


def expect(kalman, measure):
    return kalman.expect(*kalman.linearise(measure)[:2])


def run(kalman, readings, noises=lambda: (Q, R)):
    """Filter the linear system above, and yield each step."""
    for reading in readings:
        process, measurement = noises()
        move = kalman.linearise(F.dot)
        kalman.predict(move, process)
        expected = expect(kalman, H.dot)
        innovation = reading - expected.value
        gain, inverse = kalman.update(expected, innovation, measurement, np.ones(2))
        yield Step(np.ones(4), move.slope, expected.slope, gain, inverse, innovation)


def stacked(count):
    """Return the matrices that take the first state and all noises to the last state, and to all readings."""
    state, rows = np.eye(2, 2 + 4 * count), []
    for step in range(count):
        state = F @ state + np.eye(2, 2 + 4 * count, 2 + 4 * step)
        rows.append(H @ state + np.eye(2, 2 + 4 * count, 4 + 4 * step))
    return state, np.vstack(rows)


@pytest.mark.parametrize('variance', [1.0, 4.0])
def test_it_gives_the_gaussian_conditional_also_after_a_prior_is_widened(variance):
    readings = np.random.default_rng(0).normal(size=(6, 2))
    last, seen = stacked(6)
    prior = block_diag(np.diag([variance, 1.0]), *[np.diag([*Q, *R])] * 6)
    gain = last @ prior @ seen.T @ np.linalg.inv(seen @ prior @ seen.T)
    # A third, constant state remembers the first one's starting value.
    kalman = Filter(np.zeros(3), np.array([[1.0, 0, 1], [0, 1, 0], [1, 0, 1]]))
    for reading in readings:
        kalman.predict(kalman.linearise(lambda points: F @ points[:2]), Q)
        expected = expect(kalman, lambda points: H @ points[:2])
        kalman.update(expected, reading - expected.value, R, np.ones(3))
    kalman.widen_prior(2, 0.0, 1.0, variance)
    assert kalman.mean[:2] == pytest.approx(gain @ readings.ravel())
    assert kalman.covariance[:2, :2] == pytest.approx((last - gain @ seen) @ prior @ last.T)


def test_a_constant_of_a_curved_model_is_learned_unless_it_is_held():
    for free, rate in ((1.0, 0.5), (0.0, 0.2)):
        kalman = Filter(np.array([1.0, 0.2]), np.diag([1e-6, 0.09]))
        for time in np.arange(1, 40) / 10:
            decay = kalman.linearise(lambda x: x[:1] * np.exp(-0.1 * x[1:]))
            kalman.predict(decay, np.array([1e-8]), 1.0)
            expected = expect(kalman, lambda x: x[:1])
            innovation = np.exp(-0.5 * time) - expected.value
            kalman.update(expected, innovation, np.array([1e-4]), np.array([1.0, free]))
        assert kalman.mean[1] == pytest.approx(rate, abs=0.005)
        assert (kalman.covariance[1, 1] == 0.09) == (not free)


def test_a_bound_passes_what_it_cannot_explain_to_a_correlated_state():
    kalman = Filter(np.zeros(2), np.eye(2))
    kalman.low[0], kalman.projected[0] = 0.0, 1.0
    total = expect(kalman, lambda x: x[:1] + x[1:])
    kalman.update(total, np.array([-1.0]), np.array([1e-9]), np.ones(2))
    assert kalman.mean == pytest.approx([0.0, -1.0], abs=1e-6)


def test_the_smoother_gives_each_noises_score_and_its_variance():
    readings = np.random.default_rng(1).normal(size=(5, 2))
    _, *matrices = map(np.array, zip(*run(Filter(np.zeros(2), np.eye(2)), readings), strict=True))
    scores, variances = smooth(*matrices)
    _, seen = stacked(5)
    weight = np.linalg.inv(seen @ block_diag(np.eye(2), *[np.diag([*Q, *R])] * 5) @ seen.T)
    assert scores.ravel() == pytest.approx((seen.T @ weight @ readings.ravel())[2:])
    assert variances.ravel() == pytest.approx((seen.T @ weight @ seen).diagonal()[2:])


@pytest.mark.parametrize('wrong', [0.1, 10])
def test_noises_are_learned_from_far_out(wrong):
    random, state, readings, truth = np.random.default_rng(2), np.zeros(2), [], np.sqrt([*Q, *R])
    for _ in range(4000):
        state = F @ state + random.normal(0, truth[:2])
        readings.append(H @ state + random.normal(0, truth[2:]))
    sources = {
        name: Source(wrong * each, 1e-4, 100) for name, each in zip('abcd', truth, strict=True)
    }
    noise, seen = Noise(sources, list(zip('abcd', range(4), strict=True)), 4), []
    kalman = Filter(np.zeros(2), np.eye(2))
    for step in run(kalman, readings, lambda: np.split(noise.variances(np.ones(4)), 2)):
        noise.steps.append(step)
        if len(noise.steps) == 40:
            noise.learn()
            seen.append([noise[name] for name in 'abcd'])
    assert np.mean(seen[40:], axis=0) == pytest.approx(truth, rel=0.2)
