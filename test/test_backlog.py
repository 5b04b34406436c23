import pytest

from path_tracker.backlog import MEMORY, MOST_WAITING, Backlog

START = 1.7e9  # s on the wall clock


def times(backlog):
    return pytest.approx([time for time, _ in backlog.release()], abs=1e-5)


def held_up(skew=0.0, now=10.0):
    """Read a tick and a message promptly at 0 s. At 1 s, read those that came at 0.2 and 0.9 s."""
    backlog = Backlog()
    backlog.tick(now, START + skew, START)
    backlog.add('first', 'drive', START + skew, START)
    assert times(backlog) == [now]
    for each in (0.2, 0.9):
        backlog.add(each, 'drive', START + skew + each, START + 1)
    return backlog


@pytest.mark.parametrize('skew', [0.0, -300.0, 0.4])
@pytest.mark.parametrize('rate', [0.0, 0.25, 1.0, 3.0])
def test_it_is_dated_by_its_arrival_whatever_the_clocks_say(skew, rate):
    backlog = held_up(skew)
    backlog.tick(10 + rate, START + skew + 1, START + 1)
    assert times(backlog) == [10 + 0.2 * rate, 10 + 0.9 * rate]


def test_a_message_waits_for_a_tick_that_was_sent_after_it():
    backlog = held_up()
    backlog.tick(10.6, START + 0.3, START + 1)
    assert times(backlog) == [10.4]
    backlog.tick(12.2, START + 1.1, START + 1.1)
    assert times(backlog) == [11.8]


def test_nothing_is_dated_ahead_of_a_clock_that_was_reset():
    backlog = held_up(now=500.0)
    backlog.tick(1.0, START + 1, START + 1)
    assert times(backlog) == [0.2, 0.9]


def test_only_so_many_wait_for_a_clock_that_has_stopped():
    backlog = held_up()
    for _ in range(MOST_WAITING):
        backlog.add('later', 'odom', START + 2, START + 2)
    assert backlog.release() == [(10, 0.2), (10, 0.9)]


def test_each_topic_has_its_own_skew_and_a_message_with_no_time_is_prompt():
    backlog = Backlog()
    for topic, sent in [('drive', 50), ('drive', 50.3), ('odom', 9.5), ('odom', 10), ('path', 0)]:
        backlog.add(sent, topic, sent, START)
    backlog.tick(7.0, 0.0, START)
    dates, messages = zip(*backlog.release(), strict=True)
    assert (dates, messages[:2]) == (pytest.approx([6.5, 6.7, 7, 7, 7], abs=1e-5), (9.5, 50))


def test_a_step_of_the_senders_clock_is_forgotten():
    backlog = Backlog()
    for count in range(MEMORY + 1):
        wall = START + 0.02 * count
        backlog.add(count, 'drive', wall - 2.0 * (count > 0), wall)
        backlog.tick(wall, 0.0, wall)
        released = times(backlog)
    assert released == [wall]
