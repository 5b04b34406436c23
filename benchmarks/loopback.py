"""Keep ROS traffic from tests and benchmarks on this computer, away from any real robot."""

import os
import pathlib

FAST_DDS = pathlib.Path(__file__).with_name('fastdds_loopback.xml')
CYCLONE = (
    '<CycloneDDS><Domain><General>{}<AllowMulticast>false</AllowMulticast></General><Discovery>'
    '<ParticipantIndex>auto</ParticipantIndex><MaxAutoParticipantIndex>30</MaxAutoParticipantIndex>'
    '<Peers><Peer address="127.0.0.1"/></Peers></Discovery></Domain></CycloneDDS>'
)
INTERFACE = '<Interfaces><NetworkInterface address="127.0.0.1"/></Interfaces>'


def isolate() -> None:
    """Call this before ROS starts. Child processes inherit it."""
    for name in (
        'ROS_STATIC_PEERS',
        'ROS_DISCOVERY_SERVER',
        'FASTRTPS_DEFAULT_PROFILES_FILE',
        'ROS_LOCALHOST_ONLY',
    ):
        os.environ.pop(name, None)
    worker = os.environ.get('PYTEST_XDIST_WORKER')  # gw0, gw1 and so on; each needs its own domain
    number = os.getppid() + int(worker[2:]) if worker else os.getpid()
    os.environ['ROS_DOMAIN_ID'] = str(50 + number % 50)
    os.environ['CYCLONEDDS_URI'] = CYCLONE.format(INTERFACE)
    if 'humble' not in os.environ.get('ROS_DISTRO', os.environ.get('AMENT_PREFIX_PATH', '')):
        os.environ['ROS_AUTOMATIC_DISCOVERY_RANGE'] = 'LOCALHOST'
    elif os.environ.get('RMW_IMPLEMENTATION', 'rmw_fastrtps').startswith('rmw_fastrtps'):
        # ROS_LOCALHOST_ONLY would force shared memory on, which the nodes otherwise keep off.
        os.environ['FASTRTPS_DEFAULT_PROFILES_FILE'] = str(FAST_DDS)
    else:  # the rmw adds the interface
        os.environ.update(ROS_LOCALHOST_ONLY='1', CYCLONEDDS_URI=CYCLONE.format(''))
