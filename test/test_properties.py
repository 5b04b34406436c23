import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from path_tracker import InputError, Path, State
from path_tracker.parameters.laws import LAWS
from path_tracker.simulation.run import Simulation
from path_tracker.simulation.shapes import arcs
from test.support import ROVER, tracker_for

FINITE = st.floats(allow_nan=False, allow_infinity=False)
NEAR = st.floats(-3, 3) | st.integers(-3, 3).map(float)


@st.composite
def paths(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    count = draw(st.integers(1, 120))
    walk = np.cumsum(
        draw(st.sampled_from([1e-4, 0.02, 0.2, 5]))
        * random.exponential(1, count)
        * np.exp(1j * np.cumsum(random.normal(0, draw(st.sampled_from([0, 0.1, 1, 5])), count)))
    )
    xy = draw(
        st.just(np.column_stack([walk.real, walk.imag]))
        | st.lists(st.tuples(NEAR, NEAR), max_size=40)
        | st.lists(st.tuples(FINITE, FINITE), max_size=4)
    )
    return Path(
        xy, *(draw(st.none() | st.just(random.normal(0, 3, len(xy)))) for _ in ('yaw', 'speed'))
    )


@settings(max_examples=400)
@given(
    paths(),
    st.sampled_from(LAWS),
    st.booleans(),
    st.lists(st.tuples(*[NEAR | FINITE] * 5), min_size=1, max_size=3),
)
def test_any_path_and_state_give_a_finite_command_within_the_limits(path, law, loop, states):
    tracker = tracker_for(
        ROVER | {'lateral.controller': law, 'path.loop': loop, 'path.max_join_distance': 10}
    )
    try:
        tracker.set_path(path)
    except InputError as error:
        assert loop or 'would miss it' in str(error) or np.abs(path.xy).max() > 1e4
    last = 0.0
    for tick in range(12 * len(states)):
        x, *rest = states[tick // 12]
        command = tracker.step(State(tick / 10, x + tick / 50, *rest))
        assert abs(command.steering_angle) <= 0.41
        assert abs(command.steering_angle - last) <= 0.32 + 1e-9
        assert -0.8 <= command.speed <= 1.5
        assert -1.5 <= command.acceleration <= 1.5
        last = command.steering_angle


@settings(max_examples=30)
@given(
    st.integers(0, 1000),
    st.sampled_from(LAWS),
    st.floats(-math.pi, math.pi),
    st.complex_numbers(max_magnitude=1e5),
    st.sampled_from([1, -1]),
)
def test_moving_turning_or_mirroring_the_scene_does_the_same_to_the_result(
    seed, law, turn, shift, mirror
):
    random = np.random.default_rng(seed)
    path = arcs([(random.choice([-1, 2, 2]), random.uniform(-0.8, 0.8)) for _ in range(3)], 0.05)
    path = Path(path.xy + random.normal(0, random.choice([0, 0.003]), path.xy.shape), path.yaw)
    simulation, other = (
        Simulation(path, ROVER | {'lateral.controller': law}),
        tracker_for(ROVER | {'lateral.controller': law}),
    )

    def move(x, y, yaw):
        point = (x + 1j * mirror * y) * np.exp(1j * turn) + shift
        return point.real, point.imag, mirror * yaw + turn

    x, y, yaw = move(*path.xy.T, path.yaw)
    other.set_path(Path(np.column_stack([x, y]), yaw))
    states = []
    simulation.sensor = lambda state: states.append(state) or state
    for _ in range(150):
        command, state = simulation.step(), states[-1]
        moved = other.step(
            State(
                state.time, *move(state.x, state.y, state.yaw), state.speed, mirror * state.yaw_rate
            )
        )
        assert (mirror * moved.steering_angle, moved.speed) == pytest.approx(command[:2], abs=1e-3)
