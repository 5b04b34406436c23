"""Keep ROS traffic from tests and benchmarks on this computer, away from any real robot."""

import os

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
    os.environ['ROS_DOMAIN_ID'] = str(50 + os.getpid() % 50)
    if 'humble' in os.environ.get('ROS_DISTRO', os.environ.get('AMENT_PREFIX_PATH', '')):
        os.environ.update(
            ROS_LOCALHOST_ONLY='1', CYCLONEDDS_URI=CYCLONE.format('')
        )  # rmw adds the interface
    else:
        os.environ.update(
            ROS_AUTOMATIC_DISCOVERY_RANGE='LOCALHOST', CYCLONEDDS_URI=CYCLONE.format(INTERFACE)
        )
