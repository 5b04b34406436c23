"""Every cause of a stop: its code, its text, and what it takes to drive on."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple


class Resume(Enum):
    """From the easiest to the hardest."""

    BY_ITSELF = 'By itself, when the cause has gone'
    WHEN_POSE_MOVES = 'When the pose changes, or on `enable`'
    ON_NEW_PATH = 'On a new path, or `enable`'
    ON_PATH_UNDER_IT = 'On a new path that the vehicle is on, or `enable`'
    ON_ENABLE = 'On `enable` only'

    @property
    def halts(self) -> bool:
        """Whether the mission remembers the fault after its cause has gone."""
        return self not in (Resume.BY_ITSELF, Resume.WHEN_POSE_MOVES)


class Fault(str, Enum):
    """A member's value is its code, which is its name in lower case."""

    text: str
    resume: Resume

    def __new__(cls, code: str, text: str = '', resume: Resume = Resume.BY_ITSELF) -> Fault:
        member = str.__new__(cls, code)
        member._value_, member.text, member.resume = code, text, resume
        return member

    def __str__(self) -> str:
        return self.name.lower()

    def stop(self, *details: object) -> Stop:
        """Return this fault with the blanks in its text filled in."""
        return Stop(self.text.format(*details), self)

    ODOMETRY_LOST = 'odometry_lost', 'odometry has stopped'
    ODOMETRY_STALE = 'odometry_stale', 'odometry is stale'
    ODOMETRY_EARLY = 'odometry_early', 'odometry is stamped in the future'
    ODOMETRY_NOT_FINITE = 'odometry_not_finite', 'odometry is not finite'
    STAMP_FROZEN = 'stamp_frozen', 'odometry is frozen: its time does not advance'
    POSE_FROZEN = (
        'pose_frozen',
        'odometry is frozen: its pose does not change',
        Resume.WHEN_POSE_MOVES,
    )
    POSE_UNCERTAIN = (
        'pose_uncertain',
        'the position is more uncertain than odometry.max_position_std, {:.2f} m',
    )
    POSE_JUMPED = 'pose_jumped', 'the pose has jumped {:.2f} m, so it is not believed until at rest'
    HEADING_JUMPED = 'heading_jumped', 'the heading has jumped {:.2f} rad, so it is not believed'
    HEADING_UNPROVEN = (
        'heading_unproven',
        'the heading jumped {:.2f} rad on the move, and has not come back',
        Resume.ON_ENABLE,
    )
    HEADING_WRONG = (
        'heading_wrong',
        'the vehicle does not move along its heading: that is wrong, or the drive is reversed or '
        'overridden',
        Resume.ON_ENABLE,
    )
    STEERING_WRONG = (
        'steering_wrong',
        'the vehicle turns against its steering, which is reversed, jammed or overridden',
        Resume.ON_ENABLE,
    )
    RESTARTED_BLIND = (
        'restarted_blind',
        'lateral_controller was restarted during this fault: {}',
        Resume.ON_ENABLE,
    )
    ROLLING = 'rolling', 'the vehicle rolls on, although it is told to stop'

    NO_TRANSFORM = 'no_transform', 'there is no transform from {} to {}'
    TRANSFORM_STALE = 'transform_stale', 'the transform from {} to {} is stale'
    WRONG_CLOCK = (
        'wrong_clock',
        "odometry is stamped {} this node's clock: check use_sim_time, and that the computers' "
        'clocks agree',
    )
    CLOCKS_DIFFER = 'clocks_differ', "the two controllers' clocks differ: check use_sim_time"
    LATERAL_LOST = 'lateral_lost', 'lateral_controller has stopped answering'
    LONGITUDINAL_LOST = 'longitudinal_lost', 'longitudinal_controller has stopped answering'
    SHUTTING_DOWN = 'shutting_down', 'the controller is shutting down'

    PATH_REFUSED = 'path_refused', 'the path was refused: {}'
    PATH_STALE = 'path_stale', 'no path has come for path.timeout, {:g} s'
    PATH_TOO_FAR = (
        'path_too_far',
        'the path is {:.2f} m away, and path.max_join_distance is {:.2f} m',
    )
    FACING_AWAY = 'facing_away', 'the vehicle faces against the path'
    SINGLE_POINT = 'single_point', 'the path is a single point, and the vehicle is not there'
    MOVED_AHEAD = (
        'moved_ahead',
        'the vehicle left the path at waypoint {0} and is now at waypoint {1}: take it back, or '
        'resume from {1} to skip the {2:.0f} m between',
    )
    OFF_PATH = (
        'off_path',
        'the vehicle is {:.2f} m off the path, and path.max_error is {:.2f} m',
        Resume.ON_PATH_UNDER_IT,
    )
    SKIPPED = (
        'skipped',
        'the pose has skipped {:.2f} m of the path, which were not driven',
        Resume.ON_PATH_UNDER_IT,
    )
    GOAL_MISSED = (
        'goal_missed',
        'the vehicle stopped {:.2f} m from the goal, which it could not reach',
        Resume.ON_PATH_UNDER_IT,
    )
    CIRCLING = (
        'circling',
        'the vehicle drives on, but makes no progress along the path',
        Resume.ON_PATH_UNDER_IT,
    )
    BLOCKED = (
        'blocked',
        'the vehicle makes no progress: it is blocked or disabled, or its motor needs a higher '
        'vehicle.min_speed',
        Resume.ON_NEW_PATH,
    )


class Stop(NamedTuple):
    """A reason not to drive. With no fault, the vehicle is only waiting."""

    reason: str
    fault: Fault | None = None


NO_ODOMETRY = Stop('waiting for odometry')
