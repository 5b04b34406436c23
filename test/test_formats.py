import io
import json
import math
import re

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from path_tracker import InputError

PLACES = [(10.0, 45.0), (10.001, 45.0), (10.001, 45.001)]  # longitude, latitude
METRES = np.array([[0, 0], [78.847, 0], [78.846, 111.132]])  # on WGS 84


def waypoint_list(*items):
    """Each item is a command, its first two parameters, and a place or None."""
    rows = []
    for n, (command, first, second, place) in enumerate(items):
        lon, lat = place or (0, 0)
        rows.append(f'{n}\t0\t3\t{command}\t{first}\t{second}\t0\t0\t{lat}\t{lon}\t20\t1\n')
    return 'QGC WPL 110\r\n' + ''.join(rows)


def item(command, place=(None, None)):
    return {'command': command, 'frame': 3, 'params': [0, 0, 0, None, *place[::-1], 0]}


def plan(*items):
    return json.dumps(
        {'fileType': 'Plan', 'mission': {'items': items, 'plannedHomePosition': [45, 10, 0]}}
    )


def feature(kind, coordinates):
    return {'type': 'Feature', 'geometry': {'type': kind, 'coordinates': coordinates}}


def collection(*features, **more):
    return json.dumps({'type': 'FeatureCollection', 'features': features, **more})


def kml(body):
    return f'<kml xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="g"><Placemark>{body}</Placemark></kml>'


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def echo(points, end='---\n'):
    head = 'header:\n  stamp:\n    sec: 5\n    nanosec: 6\n  frame_id: odom\nposes:\n'
    pose = (
        '- header:\n    frame_id: odom\n  pose:\n    position:\n      x: {}\n      y: {}\n      z: 0.0\n'
        '    orientation:\n      x: 0.0\n      y: 0.0\n      z: 0.70710678\n      w: 0.70710678\n'
    )
    return head + ''.join(pose.format(*point) for point in points) + end


NORTH = [[2.0, 1.0], [2.0, 3.5], [2.0, 7.0]]
TUM = ''.join(
    f'{1.7e9 + n} {x} {y} 0.1 0 0 0.70710678 0.70710678\n' for n, (x, y) in enumerate(NORTH)
)
GEOGRAPHIC = {
    'a.txt': waypoint_list(*[(16, 0, 0, place) for place in PLACES]),
    'a.plan': plan(*[item(16, place) for place in PLACES]),
    'survey.plan': plan(
        item(16, PLACES[0]),
        {
            'TransectStyleComplexItem': {
                'Items': [item(16, PLACES[1]), item(206), item(16, PLACES[2])]
            }
        },
    ),
    'a.geojson': collection(
        feature('Point', [1, 2]), feature('LineString', [[*each, 5] for each in PLACES])
    ),
    'points.json': collection(*[feature('Point', each) for each in PLACES]),
    'a.kml': kml(
        '<LineString><coordinates>\n10,45,0 10.001, 45\n\t10.001,45.001,7</coordinates></LineString>'
    ),
    'track.kml': kml(
        '<gx:Track>' + ''.join(f'<gx:coord>{x} {y} 0</gx:coord>' for x, y in PLACES) + '</gx:Track>'
    ),
    'a.gpx': '<gpx>' + ''.join(f'<rtept lon="{x}" lat="{y}"/>' for x, y in PLACES) + '</gpx>',
}
METRIC = {
    'echo.yaml': echo(NORTH),
    'echo.txt': echo([[9, 9]]) + echo(NORTH, ''),
    'a.tum': '# by a SLAM system\n' + TUM,
    'groundtruth.txt': '# timestamp tx ty tz qx qy qz qw\n' + TUM,
    'a.npy': npy(np.array(NORTH, np.float32)),
    'named.npy': npy(np.array([(y, x) for x, y in NORTH], [('y', 'f8'), ('x', 'f8')])),
    'merged.yaml': 'row: &row {x: 2}\npoints:\n'
    + ''.join(f'- {{<<: *row, y: {y}}}\n' for _, y in NORTH),
    'a.csv': 'x,y,note\n2,1,"a\nb"\n2,3.5\n2,7\n',
}


@pytest.mark.parametrize('name', GEOGRAPHIC)
def test_maps_and_missions_are_read(load, name):
    assert load(GEOGRAPHIC[name], name).xy == pytest.approx(METRES, abs=0.01)


@pytest.mark.parametrize('name', METRIC)
def test_messages_trajectories_and_arrays_are_read(load, name):
    path = load(METRIC[name], name)
    assert path.xy.tolist() == NORTH
    assert path.frame == ('odom' if 'echo' in name else '')
    if name.endswith(('echo.yaml', '.txt', '.tum')):
        assert path.yaw == pytest.approx(math.pi / 2)


def test_a_mission_keeps_its_speeds_waits_and_return(load):
    a, b, c = PLACES
    text = waypoint_list(
        (16, 0, 0, a), (178, 0, 3, None), (16, 4, 0, b), (183, 9, 1500, None), (178, 0, 1, None),
        (16, 0, 0, c), (93, 2, 0, None), (17, 0, 0, b), (178, 0, 2, None), (20, 0, 0, None),
    )  # fmt: skip
    path = load(text, 'a.waypoints')
    assert path.xy == pytest.approx(METRES[[0, 1, 2, 1, 0]], abs=0.01)
    assert np.minimum(path.speed[1:], path.speed[:-1]).tolist() == [3, 1, 1, 2]
    assert path.hold.tolist() == [0, 4, 2, math.inf, 0]
    assert 'commands 183' in path.notes[0]


@pytest.mark.parametrize(
    ('name', 'text', 'words'),
    [
        ('a.txt', waypoint_list((16, 0, 0, PLACES[0]), (177, 1, 3, None)), 'line 3: .*a jump'),
        ('a.txt', GEOGRAPHIC['a.txt'].replace('\t3\t16', '\t1\t16'), 'frame 1 is not latitude'),
        ('a.txt', GEOGRAPHIC['a.txt'][:-14], 'line 4: .*twelve numbers'),
        ('a.plan', plan(item(16, PLACES[0]), item(18, PLACES[1])), 'item 2: .*command 18'),
        ('a.plan', plan({'complexItemType': 'StructureScan'}), 'item 1: a pattern'),
        ('a.plan', plan({'command': 16}), 'a part of it is missing'),
        (
            'a.geojson',
            collection(feature('MultiLineString', [PLACES, PLACES])),
            '2 lines that do not join',
        ),
        (
            'a.geojson',
            collection(crs={'properties': {'name': 'EPSG:32632'}}),
            'export it as WGS 84',
        ),
        ('a.yaml', echo(NORTH, "- '...'\n---\n"), '--full-length'),
        ('a.yaml', echo(NORTH, '')[:-95], 'cut off'),
        ('a.tum', ''.join(f'{n} {n**2 / 9} 0 {n} 0 0 0 1\n' for n in range(9)), 'z is not up'),
        ('a.npy', npy(np.zeros((2, 500))), 'a row for each point'),
        ('a.npy', npy(np.array([[None, 1]])), 'array of numbers'),
        ('a.xlsx', b'PK\3\4\0\0\xff', 'unsupported.*GeoJSON'),
        ('a.osm', '<?xml version="1.0"?>\n<osm>\n1 2\n3 4\n</osm>', 'unsupported.*GeoJSON'),
        ('a.json', '{"x": [1, 2], "y": [3, 4]}', 'unsupported.*GeoJSON'),
        (
            'a.pcd',
            'FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS 2\n1 2 3\n4 5 6',
            'unsupported.*GeoJSON',
        ),
    ],
)
def test_what_cannot_be_driven_as_written_is_refused(load, name, text, words):
    with pytest.raises(InputError, match=words):
        load(text, name)


ALIASES = 'a0: &a0 [1, 2]\n' + ''.join(
    f'a{n + 1}: &a{n + 1} [{f"*a{n}, " * 9}]\n' for n in range(11)
)
HUGE = {
    'aliases.yaml': (lambda: ALIASES + '? *a11\n: 1', '4,000,000 values'),
    'deep.yaml': (lambda: '[' * 500, 'nested 32 deep'),
    'keys.yaml': (
        lambda: ''.join(f'- {{x: {n}, y: 0, k{n}: 1}}\n' for n in range(20_000)),
        'different keys',
    ),
    'digits.csv': (lambda: f'{"1" * 10_000}a,{"2" * 10_000}b\n' * 300, 'no row with two numbers'),
    'row.csv': (lambda: '1,' * 100_000, 'line 1 is longer'),
    'deep.kml': (lambda: '<a>' * 500, 'nested 100 deep'),
    'tag.gpx': (lambda: '<gpx a="' + 'b' * 4_000_000 + '"/>', 'a tag is over'),
    'deep.json': (lambda: '[' * 100_000, 'not valid JSON'),
}


@pytest.mark.parametrize('name', HUGE)
def test_files_that_would_exhaust_time_or_memory_are_refused(load, name):
    make, words = HUGE[name]
    with pytest.raises(InputError, match=words):
        load(make(), name)


SAMPLES = (
    GEOGRAPHIC
    | METRIC
    | {
        'b.txt': '0 0 1 5\n2 0.5 2 5\n4 3 1 5\n3 8 1 5\n',
        'c.csv': 'x;y;yaw;v_mps;hold\n0;0;0;1;\n1,5;0;0;2;3\n',
    }
)
JUNK = st.sampled_from(
    [
        *'\n\r\0\t ",;#[]{}:-<>&*.e',
        '',
        'nan',
        'inf',
        '1e308',
        '-1e999',
        'null',
        'true',
        '[]',
        '{}',
        '9' * 400,
        '---\n',
    ]
).map(str.encode) | st.binary(max_size=3)


@settings(max_examples=3000, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(list(SAMPLES)),
    st.lists(st.tuples(st.integers(0, 999), JUNK), min_size=1, max_size=4),
)
@pytest.mark.filterwarnings('error')
def test_a_damaged_file_gives_a_sound_path_or_one_line(load, name, damage):
    data = SAMPLES[name] if isinstance(SAMPLES[name], bytes) else SAMPLES[name].encode()
    pieces = re.findall(rb'[\w.]+|.', data, re.DOTALL)
    for place, junk in damage:
        pieces[place % len(pieces)] = junk
    try:
        path = load(b''.join(pieces), name)
    except InputError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert len(path)
        assert np.isfinite(path.xy).all()
