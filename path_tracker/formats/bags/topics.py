"""Find the topics that a run needs, by their types."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Iterable

from path_tracker.errors import InputError, printable
from path_tracker.formats.bags.storage import Bag, Topic, decode
from path_tracker.parameters.wiring import SteeringSensor

ODOMETRY = ('nav_msgs/msg/Odometry',)
TRAJECTORY = 'trajectory_msgs/msg/MultiDOFJointTrajectory'
PATHS = ('nav_msgs/msg/Path', TRAJECTORY)
PEDALS = 'sensor_msgs/msg/Joy'
COMMANDS = {  # with the output.type of each
    'ackermann_msgs/msg/AckermannDriveStamped': 'ackermann_stamped',
    'ackermann_msgs/msg/AckermannDrive': 'ackermann',
    'geometry_msgs/msg/Twist': 'twist',
    'geometry_msgs/msg/TwistStamped': 'twist_stamped',
    PEDALS: 'pedals',
}
STEERING = {'joint_state': 'sensor_msgs/msg/JointState', 'float64': 'std_msgs/msg/Float64'}
TRANSFORMS = ('tf2_msgs/msg/TFMessage',)
STATUS, TEXT = 'diagnostic_msgs/msg/DiagnosticStatus', 'std_msgs/msg/String'
OWN = '/tracking/'  # the tracker's topics for plotting, which are never its input
LISTED = 8  # topics in a message

# It is given what a topic is for and the names to choose from, and returns one of them.
Ask = Callable[[str, list[str]], str]


def listed(names: list[str]) -> str:
    shown = ', '.join(map(printable, names[:LISTED]))
    return shown + f' and {len(names) - LISTED} more' * (len(names) > LISTED)


def lacking(bag: Bag, what: str) -> InputError:
    held = listed(sorted(each.name for each in bag.counts))
    return InputError(f'it has no {what}; its topics are {held}')


def of_type(bag: Bag, types: Collection[str]) -> list[Topic]:
    return sorted(topic for topic in bag.counts if topic.type in types)


def named(bag: Bag, name: str, types: Collection[str]) -> Topic:
    fitting = of_type(bag, types)
    for topic in fitting:
        if topic.name.lstrip('/') == name.lstrip('/'):
            return topic
    kinds = ' or '.join(each.rpartition('/')[2] for each in types)
    others = f'; it has {listed([each.name for each in fitting])}' if fitting else ''
    raise InputError(f'it has no {kinds} messages on {name}{others}')


def choose(bag: Bag, role: str, types: Collection[str], name: str | None, ask: Ask) -> Topic | None:
    """Return the topic with this name, or else the only one that fits, or else the one asked for."""
    if name:
        return named(bag, name, types)
    fitting = [
        topic
        for topic in of_type(bag, types)
        if OWN not in f'/{topic.name}' and (topic.type != PEDALS or _is_pedals(bag, topic))
    ]
    if len(fitting) > 1:
        return named(bag, ask(role, [topic.name for topic in fitting]), types)
    return fitting[0] if fitting else None


def find_steering(bag: Bag, sensor: SteeringSensor, name: str | None, ask: Ask) -> Topic | None:
    """Any number may be a Float64, so the wheels' angle is read only where a sensor is stated."""
    if sensor.type in STEERING:
        return choose(bag, 'steering', [STEERING[sensor.type]], name, ask)
    if name:
        raise InputError('a steering topic needs the parameter steering_sensor.type')
    return None


def beside(bag: Bag, odometry: Topic, drive: Topic | None, name: str, kind: str) -> Topic | None:
    """Return the tracker's own topic of this name, unless it is in another vehicle's namespace."""

    def holds(space: str, others: Iterable[Topic | None]) -> bool:
        return any(each and f'/{each.name.lstrip("/")}'.startswith(space) for each in others)

    fitting = [each for each in of_type(bag, [kind]) if f'/{each.name}'.endswith(f'/{name}')]
    spaces = {f'/{topic.name.lstrip("/")}'.removesuffix(name): topic for topic in fitting}
    if ours := [space for space in spaces if holds(space, (drive, odometry))]:
        return spaces[max(ours, key=len)]
    vehicles = of_type(bag, (*ODOMETRY, *COMMANDS))
    remapped = len(spaces) == 1 and not any(holds(space, vehicles) for space in spaces)
    return fitting[0] if remapped else None


def transforms(bag: Bag, odometry: Topic) -> list[Topic]:
    """As in the nodes, a vehicle whose namespace has its own `tf` uses no other."""
    spaces: dict[str, list[Topic]] = {}
    for topic in of_type(bag, TRANSFORMS):
        space, _, name = f'/{topic.name.lstrip("/")}'.rpartition('/')
        if name in ('tf', 'tf_static'):
            spaces.setdefault(space, []).append(topic)
    ours = [space for space in spaces if f'/{odometry.name.lstrip("/")}'.startswith(f'{space}/')]
    moving = [space for space in ours if any(each.name.endswith('tf') for each in spaces[space])]
    if moving and (space := max(moving, key=len)):
        return spaces[space]
    return [topic for space in ours for topic in spaces[space]] or of_type(bag, TRANSFORMS)


def _is_pedals(bag: Bag, topic: Topic) -> bool:
    """A joystick has the same type, but more than three axes and one button."""
    with contextlib.suppress(InputError):
        for _, _, data in bag.messages([topic]):
            message = decode(data, topic)
            return (len(message.axes), len(message.buttons)) == (3, 1)
    return False
