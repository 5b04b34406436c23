from glob import glob

from setuptools import find_packages, setup

NODES = (
    'lateral_controller',
    'longitudinal_controller',
    'tracker',
    'observer',
    'simulator',
    'path_publisher',
    'path_recorder',
    'follow_path_server',
    'watchdog',
)

setup(
    name='path_tracker',
    version='0.2.0',
    description='Self-calibrating path tracking for car-like vehicles.',
    license='Apache-2.0',
    python_requires='>=3.10',
    packages=find_packages(include=['path_tracker*']),
    package_data={
        'path_tracker': ['py.typed', 'config/*.*', 'config/*/*', 'tracks/*', 'analysis/page/page.*']
    },
    data_files=[
        ('share/ament_index/resource_index/packages', ['resource/path_tracker']),
        ('share/path_tracker', ['package.xml']),
        ('share/path_tracker/launch', glob('launch/*.launch.py')),
        *(
            (f'share/path_tracker/{folder}', glob(f'path_tracker/{folder}/*.*'))
            for folder in (
                'config',
                'config/gazebo',
                'config/nav2',
                'config/platforms',
                'config/simulation',
                'tracks',
            )
        ),
    ],
    install_requires=['numpy>=1.21', 'scipy>=1.8', 'matplotlib', 'PyYAML', 'pyproj'],
    extras_require={
        'bags': ['rosbags>=0.11.11'],
        'test': ['pytest', 'hypothesis', 'rosbags>=0.11.11'],
    },
    entry_points={
        'console_scripts': [
            'path-tracker = path_tracker.cli:main',
            *(f'{node} = path_tracker.nodes.main:{node}' for node in NODES),
        ]
    },
    zip_safe=False,
)
