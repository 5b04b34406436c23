import pytest

from path_tracker.arrivals import MEMORY, ArrivalTimes

START = 1.7e9  # s on the wall clock


def after_a_hold_up(skew=0.0, clock=lambda wall: wall):
    """Read a message promptly at 0 s. At 1 s, read those that came at 0.2 and 0.9 s."""
    arrivals = ArrivalTimes()
    arrivals.date([('drive', START + skew)], START, clock(START))
    sent = [('drive', START + skew + each) for each in (0.2, 0.9)]
    return arrivals.date(sent, START + 1, clock(START + 1))


@pytest.mark.parametrize('skew', [0.0, -300.0, 0.4])
def test_a_backlog_is_dated_by_its_arrival_whatever_the_senders_clock_says(skew):
    assert after_a_hold_up(skew) == pytest.approx([START + 0.2, START + 0.9], abs=1e-5)


@pytest.mark.parametrize('rate', [0.0, 0.25, 3.0])
def test_it_is_dated_on_a_simulators_clock(rate):
    times = after_a_hold_up(clock=lambda wall: 10 + rate * (wall - START))
    assert times == pytest.approx([10 + 0.2 * rate, 10 + 0.9 * rate], abs=1e-5)


def test_nothing_is_dated_ahead_of_a_clock_that_was_reset():
    assert after_a_hold_up(clock=lambda wall: 500.0 if wall == START else 0.1) == [0.1, 0.1]


def test_each_topic_has_its_own_skew_and_a_message_with_no_time_is_prompt():
    sent = [('drive', 50.0), ('odom', 899.5), ('drive', 50.3), ('odom', 900.0), ('steering', 0.0)]
    assert ArrivalTimes().date(sent, START, 7.0) == pytest.approx([6.7, 6.5, 7, 7, 7], abs=1e-5)


def test_a_step_of_the_senders_clock_is_forgotten():
    arrivals = ArrivalTimes()
    for count in range(MEMORY + 1):
        wall = START + 0.02 * count
        times = arrivals.date([('drive', wall - 2.0 * (count > 0))], wall, wall)
    assert times == pytest.approx([wall], abs=1e-5)
