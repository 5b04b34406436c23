import math

import numpy as np
import pytest

from path_tracker import InputError
from path_tracker.simulation.shapes import arcs

XY = [[0.5, 1.0], [2.5, -1.25], [40.0, 3.0]]


@pytest.mark.parametrize(
    'text',
    [
        '0.5,1\n2.5,-1.25\n40,3',
        '\ufeffX,Y\r\n0.5,1\r\n\r\n,\r\n2.5,-1.25\r\n40,3\r\n',
        'x,y\r0.5,1\r2.5,-1.25\r40,3\r',
        '# 17b4de0d\r\n# s_m; x_m; y_m\r\n0; 0.5; 1\n1; 2.5; -1.25\n2; 40; 3\n',
        'Field 7, spring 2026\n\nY (m);X (m)\n1;0,5\n-1,25;2,5\n3;40\n',
        '"x","y"\n"0,5","1"\n"2,5","-1,25"\n"40","3"\n',
        '  0.5   1.0\n  2.5  -1.25\n 4e1    3\n',
        '0,5 1\n2,5 -1,25\n40 3\n',
        '0.5, 1\n2.5, −1.25\n40, 3\n',
        'name\tx\ty\n\tm\tm\nstart\t0.5\t1\ngate 2\t2.5\t-1.25\n\t40\t3\n',
        'x|y\n0.5|1\n# a pause\n2.5|-1.25\n40|3\n',
        'x,y,z,\n0.5,1\n2.5,-1.25,0,7,8\n40,3,0\n',
        'x_cm,y_cm\n50,100\n250,-125\n4000,300\n',
        'field.pose.position.x,field.pose.position.y,field.pose.orientation.x\n0.5,1,0\n2.5,-1.25,0\n40,3,0\n',
        'x,y,note\n0.5,1,"gate;\n7,8\n# shut"\n2.5,-1.25,\n40,3,5" post\n',
        '"x\n(m)","y\n(m)"\n0.5,1\n2.5,-1.25\n40,3',
        '# columns: x y z\n0.5 1 0\n2.5 -1.25 0\n40 3 0\n',
        '# Stra\xdfe\nx,y\n0.5,1\n2.5,-1.25\n40,3'.encode('latin-1'),
    ],
)
def test_one_path_however_it_is_saved(load, text):
    assert load(text).xy.tolist() == XY


@pytest.mark.parametrize(
    'text',
    [
        'waypoints:\n- {x: 0.5, y: 1}\n- {y: -1.25, x: 2.5}\n- {x: 40, y: 3}',
        '[[0.5, 1], [2.5, -1.25], [40, 3]]',
    ],
)
def test_yaml(load, text):
    assert load(text, 'path.YML').xy.tolist() == XY


@pytest.mark.parametrize(
    ('name', 'text', 'words'),
    [
        ('a.csv', 'x,y\n0,0\n\n1,oops\n2,2', "line 4: y is 'oops'"),
        ('a.csv', 'x,y\n0,O\n1,1\n2,2', "line 2: y is 'O'"),
        ('a.csv', 'x,y\n0,0\n#REF!,1\n2,2', 'line 3'),
        ('a.csv', ',0\n1,1\n2,2', 'line 1: x is missing'),
        ('a.csv', '0,O\n1,1\n2,2', "line 1: y is 'O'"),
        ('a.csv', 'x,y\n0,0\n1,1\n2', 'line 4: y is missing'),
        ('a.csv', 'x,y\n0,0\nnan,1\n2,2', 'line 3'),
        ('a.csv', 'x;y\n900.5;0\n1,200;1', 'line 3.*decimal mark'),
        ('a.csv', 'x,y\n0,5,1,0\n2,5,1,25', 'line 2.*decimal marks'),
        ('a.csv', 'x,y\n0,0\n"1,1\n2,2', 'line 3.*quotation'),
        ('a.csv', 'time,a,b\n0,1,2\n1,2,3', 'columns option'),
        ('a.csv', '', 'no row with two numbers'),
        ('a.csv', 'x,y\n0,0\n1,1'.encode('utf-16'), 'UTF-8'),
        ('a.txt', '48.1001 11.5001\n48.1002 11.5003', 'look like degrees.*lat,lon'),
        ('a.csv', 'x,y\n11.5,48.1\n11.6,48.2', 'look like degrees'),
        ('a.csv', 'lat,lon\n48,11\n120,11', 'line 3.*swapped'),
        ('a.yaml', 'waypoints:\n- {x: 0, y: 0}\n- {x: 1}', 'line 3: y is missing'),
        ('a.yaml', 'waypoints: [', 'line'),
        ('a.gpx', '<gpx>\n<trk>', 'line 2'),
        ('a.gpx', '<?xml version="1.0" encoding="Shift_JIS"?><gpx/>', 'save it as UTF-8'),
        ('a.gpx', '<!DOCTYPE a [<!ENTITY b "c">]><gpx/>', 'declares an entity'),
        ('a.yaml', 'waypoints:\n- {x: "1\\n2", y: 0}\n- {x: 1, y: 1}', 'line 2: x is'),
        ('a.csv', 'x,y,note\n0,0,"a\n1,1,b\n2,2,"c\n', 'line 2.*quotation'),
        ('a.csv', 'x,y,hold\n0,0,\n1,1,-2', 'hold of point 1'),
    ],
)
def test_errors_name_the_cause_in_one_line(load, name, text, words):
    with pytest.raises(InputError, match=words) as error:
        load(text, name)
    assert name in str(error.value)
    assert '\n' not in str(error.value)


def test_nothing_is_guessed(load):
    bare, unclear = '0,0,36.0\n9,0,36.0', 'x,y,velocity\n0,0,36\n9,0,36'
    assert (load(bare).speed, load(unclear).speed) == (None, None)
    assert 'unnamed column' in load(bare).notes[0]
    assert 'unit is not stated' in load(unclear).notes[0]
    assert load(bare, columns='x,y,speed').speed == pytest.approx(36)
    assert load(unclear, speed_unit='km/h').speed == pytest.approx(10)
    assert load(unclear.replace('velocity', 'Speed [km/h]')).speed == pytest.approx(10)


def test_headings_are_kept_only_if_they_follow_the_path(load):
    assert load('x,y,yaw\n0,0,45\n1,1,45\n2,2,45').yaw == pytest.approx(math.pi / 4)
    assert 'do not follow' in load('x,y,psi_rad\n0,0,1.57\n1,0,1.57\n2,0,1.57').notes[0]


@pytest.mark.parametrize(
    ('name', 'text'),
    [
        ('a.csv', 'Longitude,Latitude\n10,45\n10.001,45.001'),
        (
            'a.yaml',
            'waypoints:\n- {latitude: 45, longitude: 10}\n- {latitude: 45.001, longitude: 10.001}',
        ),
        (
            'a.gpx',
            '<gpx xmlns="http://www.topografix.com/GPX/1/1"><wpt lat="1" lon="1"/><trk><trkseg>'
            '<trkpt lat="45" lon="10"/><trkpt lat="45.001" lon="10.001"/></trkseg></trk></gpx>',
        ),
    ],
)
def test_degrees_are_projected_about_a_stated_origin(load, name, text):
    path = load(text, name)
    assert path.xy == pytest.approx(
        np.array([[0, 0], [78.846, 111.132]]), abs=0.01
    )  # WGS 84 at 45 degrees
    assert '45.00000000,10.00000000' in path.notes[0]
    assert load(text, name, origin='45.001,10.001').xy[1] == pytest.approx([0, 0], abs=1e-6)


def test_too_many_rows_are_refused(load):
    with pytest.raises(InputError, match='limit is 1,000,000'):
        load('1,2\n' * 1_000_300)


def test_zeros_are_no_limit_and_holds_are_read(load):
    path = load('x,y,speed_mps,Hold (min)\n0,0,0,\n5,0,2,0.5\n9,0,,inf\n12,0,0.01,0')
    assert path.speed.tolist() == [math.inf, 2, math.inf, math.inf]
    assert path.hold.tolist() == [0, 30, math.inf, 0]
    assert 'give it a hold' in path.notes[0]


def test_the_speed_is_not_taken_from_one_of_its_parts(load):
    assert load('x,y,vx_mps,vy_mps\n0,0,-3,4\n-3,4,-3,4').speed.tolist() == [5, 5]
    assert load('x,y,vx_mps,speed_mps\n0,0,-3,5\n-3,4,-3,5').speed.tolist() == [5, 5]
    assert 'max_speed' in load('x,y,max_speed\n0,0,1\n5,0,1').notes[0]


def table(*columns):
    return '\n'.join(
        ','.join(f'{value:.5f}' for value in row) for row in zip(*columns, strict=True)
    )


LAP = arcs([(20, 0), (15, 0.2), (20, 0), (10, 0.2)], 0.25, easing=2)
(X, Y), COUNT = LAP.xy.T, np.arange(len(LAP))
SPEED = 3 + np.sin(COUNT / 20)


@pytest.mark.parametrize(
    'text',
    [
        table(COUNT, X, Y),
        table(COUNT, 0 * X, X, Y),
        table(np.cumsum(0.25 / SPEED), X, Y),
        table(1.7e9 + COUNT, X, Y),
        table(COUNT // 100, X, Y),
        table(SPEED, X, Y),
        table(LAP.yaw, X, Y),
        table(X, 0 * X, Y),
        table(np.cos(LAP.yaw), -np.sin(LAP.yaw), 0 * X, X, Y),
        table(*np.random.default_rng(0).uniform(0, 50, (2, 200))),
        table(*LAP.xy[:40]),
        'x,y\n' + table(COUNT, X, Y),
    ],
)
def test_columns_that_make_no_sense_as_a_path_are_not_guessed(load, text):
    with pytest.raises(InputError, match=r'may not be x and y.*columns option'):
        load(text)


@pytest.mark.parametrize(
    'columns',
    [
        (X, Y),
        (X, Y, SPEED),
        (X, Y, COUNT),
        (X, Y, np.degrees(LAP.yaw), SPEED),
        (X[:110], Y[:110], LAP.yaw[:110]),  # x never falls
        (X[:110], Y[:110], SPEED[:110]),
        (COUNT + 0.5, 0 * X, SPEED),
    ],
)
def test_columns_that_make_sense_are_read(load, columns):
    assert load(table(*columns)).xy == pytest.approx(np.column_stack(columns[:2]), abs=1e-5)
