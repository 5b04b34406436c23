"""The nodes, with default parameters, on physics that this project did not write."""

import math

import mujoco
import numpy as np
import pytest

from path_tracker import State
from path_tracker.simulation.shapes import arcs
from test.support import distances

WHEELBASE, TRACK, RADIUS = 1.0, 0.6, 0.15
WHEEL = (
    '<joint name="{0}" axis="0 1 0" armature="0.02" damping="0.01"/>'
    '<geom type="sphere" size="0.15" mass="1.5"/>'
)
KNUCKLE = (
    '<body pos="1 {1} 0"><joint name="steer_{0}" axis="0 0 1" damping="12" armature="0.05"/>'
    '<inertial pos="0 0 0" mass="0.3" diaginertia="0.001 0.001 0.001"/><body>'
    + WHEEL.format('front_{0}')
    + '</body></body>'
)
MODEL = f"""<mujoco>
  <option timestep="0.002" integrator="implicitfast" cone="elliptic"/>
  <worldbody>
    <geom type="plane" size="100 100 0.1"/>
    <body pos="0 0 {RADIUS}">
      <freejoint/>
      <geom type="box" pos="0.45 0 0.1" size="0.55 0.2 0.08" mass="40" contype="0" conaffinity="0"/>
      <body pos="0 0.3 0">{WHEEL.format('rear_left')}</body>
      <body pos="0 -0.3 0">{WHEEL.format('rear_right')}</body>
      {KNUCKLE.format('left', 0.3)}{KNUCKLE.format('right', -0.3)}
    </body>
  </worldbody>
  <tendon><fixed name="axle">
    <joint joint="rear_left" coef="0.5"/><joint joint="rear_right" coef="0.5"/>
  </fixed></tendon>
  <actuator>
    <position joint="steer_left" kp="80"/><position joint="steer_right" kp="80"/>
    <velocity tendon="axle" kv="5"/>
  </actuator>
</mujoco>"""


class Buggy:
    """Four wheels with contact tyres, an Ackermann linkage and a differential, shaped like the Plant."""

    def __init__(self):
        self.model = mujoco.MjModel.from_xml_string(MODEL)
        self.data, self.time, self.trace = mujoco.MjData(self.model), 0.0, []
        self.x = self.y = self.yaw = self.speed = 0.0

    def command(self, steering, speed):
        turn = math.tan(steering) / WHEELBASE
        self.data.ctrl = [
            *(math.atan(WHEELBASE * turn / (1 - side * turn * TRACK / 2)) for side in (1, -1)),
            speed / RADIUS,
        ]

    def advance(self, duration):
        self.time += duration
        while self.data.time < self.time:
            mujoco.mj_step(self.model, self.data)
        self.x, self.y, _, w, _, _, z = self.data.qpos[:7].tolist()
        self.yaw = 2 * math.atan2(z, w)
        self.speed = float(
            self.data.qvel[0] * math.cos(self.yaw) + self.data.qvel[1] * math.sin(self.yaw)
        )

    def sense(self):
        self.trace.append((self.x, self.y))
        return State(self.time, self.x, self.y, self.yaw, self.speed, float(self.data.qvel[5]))


@pytest.mark.parametrize(
    ('extra', 'length'), [({}, 1), ({'limits.max_speed': 4.0}, 4)], ids=['defaults', 'brisk']
)
def test_a_four_wheeled_buggy_follows_bends_and_reverses(make_rig, extra, length):
    rig = make_rig()
    rig.plant, path = (
        Buggy(),
        arcs(
            [(2 * length, 0), *[(3, 0.3), (3, -0.3)] * length, (2, 0), (-2, 0.15)], 0.1, easing=1.5
        ),
    )
    rig.start(values={'vehicle.wheelbase': WHEELBASE, 'vehicle.max_steering_angle': 0.5, **extra})
    rig.send_path(path, listeners=2)
    rig.until(lambda: rig.status == 'arrived: ', 60)
    errors, miss = distances(rig.plant.trace, path.xy), math.dist(rig.plant.trace[-1], path.xy[-1])
    print(
        f'error: {errors.max():.3f} m at most, {np.sqrt(np.mean(errors**2)):.3f} m RMS; stop: {miss:.3f} m'
    )
    assert errors.max() < 0.1
    assert miss < 0.08
