"""Open a bag of any kind through the rosbags library, and give its messages as CDR."""

from __future__ import annotations

import contextlib
import pathlib
import re
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any, NamedTuple

from path_tracker.errors import InputError
from path_tracker.formats.bags.salvage import CutMcap

SUFFIXES = ('.mcap', '.db3', '.bag', '.active')
NO_LIBRARY = 'reading a bag needs the rosbags library: pip install rosbags'
NO_BAG = 'it is not a bag: give the folder of a ROS 2 bag, or an .mcap, .db3 or .bag file'
ACKERMANN = {
    'ackermann_msgs/msg/AckermannDrive': 'float32 steering_angle\nfloat32 steering_angle_velocity\n'
    'float32 speed\nfloat32 acceleration\nfloat32 jerk',
    'ackermann_msgs/msg/AckermannDriveStamped': 'std_msgs/Header header\nAckermannDrive drive',
}
NANO = 1e-9


class Topic(NamedTuple):
    name: str
    type: str


def is_bag(file: pathlib.Path) -> bool:
    return file.suffix in SUFFIXES or file.name == 'metadata.yaml' or bool(_parts(file))


def _parts(folder: pathlib.Path) -> list[pathlib.Path]:
    """Return the files of a bag that may be split, in the order of their numbers."""
    files = [each for each in folder.glob('*') if each.suffix in (*SUFFIXES, '.zstd')]
    return sorted(files, key=lambda each: re.sub(r'\d+', lambda n: n[0].zfill(20), each.name))


@cache
def types() -> Any:
    """The standard messages that we read have never changed, so a bag's own definitions are not needed."""
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store = get_typestore(Stores.ROS2_HUMBLE)
    for name, definition in ACKERMANN.items():
        store.register(get_types_from_msg(definition, name))
    return store


@contextlib.contextmanager
def open_bag(file: pathlib.Path) -> Iterator[Bag]:
    try:
        types()
    except ModuleNotFoundError:
        raise InputError(NO_LIBRARY) from None
    with contextlib.ExitStack() as stack:
        yield Bag(file.parent if file.name == 'metadata.yaml' else file, stack)


class Bag:
    """Times are in seconds from its first message. The stack closes its files."""

    def __init__(self, file: pathlib.Path, stack: contextlib.ExitStack) -> None:
        self.notes: list[str] = []
        self.counts = Counter[Topic]()
        self._readers: list[Any] = []
        self._stack = stack
        if not file.exists():
            raise InputError('there is no such file or folder')
        if not is_bag(file):
            inside = sorted(each.name for each in file.glob('*') if each.is_dir() and is_bag(each))
            raise InputError(
                f'it is a folder of bags: give one, such as {inside[-1]}' if inside else NO_BAG
            )
        failures = []
        try:
            self._add(file)
        except InputError:
            if not file.is_dir():
                raise
            for part in _parts(file):  # a recorder that was killed leaves no metadata
                try:
                    self._add(part)
                except InputError as error:
                    failures.append(f'{part.name}: {error}')
        if not self.counts:
            raise InputError(failures[0] if failures else 'it holds no messages')
        self.notes += [f'left out {each}' for each in failures]
        self.start_ns: int = min(each.start_time for each in self._readers)
        self.duration: float = (max(each.end_time for each in self._readers) - self.start_ns) * NANO

    def _add(self, file: pathlib.Path) -> None:
        from rosbags import rosbag1, rosbag2

        if file.is_file() and not file.stat().st_size:
            raise InputError('it is empty')
        old = file.is_file() and file.suffix in ('.bag', '.active')
        try:
            if cut := file.suffix == '.mcap' and file.is_file() and CutMcap.of(file):
                self.notes.append(f'{file.name} was cut off, so it is read up to there')
            source: Any = cut or self._plainly_named(file)
            reader: Any = rosbag1.Reader(source) if old else rosbag2.Reader(source)
            self._stack.enter_context(reader)
        except Exception as error:  # damage shows as any kind of error
            cause = getattr(error, 'strerror', None) or ' '.join(str(error).split())[:200]
            remedy = '; if it was cut off, `rosbag reindex` mends it' * old
            raise InputError(
                f'it is damaged, or not a bag that can be read ({cause.rstrip(".")}){remedy}'
            ) from None
        held = [each for each in reader.connections if each.msgcount]
        for each in held:
            self.counts[Topic(each.topic, each.msgtype)] += each.msgcount
        if held:
            self._readers.append(reader)

    def _plainly_named(self, file: pathlib.Path) -> pathlib.Path:
        """The library puts a file's name into a URI as it is."""
        if not re.search('[#?%]', str(file)):
            return file
        folder = pathlib.Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
        if file.is_dir() and any(re.search('[#?%]', each.name) for each in _parts(file)):
            raise ValueError('its parts have to be opened one by one')
        (link := folder / f'bag{file.suffix * file.is_file()}').symlink_to(file.absolute())
        return link

    def messages(self, topics: Collection[Topic]) -> Iterator[tuple[Topic, float, bytes]]:
        """Give the topic, the time of arrival and the bytes. Other topics are not decoded."""
        for reader in self._readers:
            every = ((each, Topic(each.topic, each.msgtype)) for each in reader.connections)
            chosen = [(each, topic) for each, topic in every if topic in topics]
            named, time = {each.id: topic for each, topic in chosen}, 0.0
            old = reader.__module__.startswith('rosbags.rosbag1')
            try:
                for each, arrival, data in (
                    reader.messages([c for c, _ in chosen]) if chosen else ()
                ):
                    topic, time = named[each.id], (arrival - self.start_ns) * NANO
                    yield topic, time, bytes(types().ros1_to_cdr(data, topic.type)) if old else data
            except Exception:  # as above
                note = (
                    f'the bag is damaged after {time:.1f} s, so the rest of that file is left out'
                )
                self.notes += [note] * (note not in self.notes)


def decode(data: bytes, topic: Topic) -> Any:
    from rosbags.serde import SerdeError

    try:
        return types().deserialize_cdr(data, topic.type)
    except (SerdeError, AssertionError, IndexError, ValueError):
        raise InputError('the message is damaged') from None
