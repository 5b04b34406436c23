"""Show an MCAP file that was cut off as a whole one, without copying it.

The library refuses a file with no footer, and that is what a power cut or a killed recorder leaves.
A record is one byte of opcode, eight of length, and its content.
"""

from __future__ import annotations

import io
import pathlib
import struct
from typing import Any, BinaryIO

MAGIC = b'\x89MCAP0\r\n'
RECORD = struct.Struct('<BQ')
CHUNK, DATA_END = 0x06, 0x0F
CHUNK_HEAD = 40  # bytes before the records of a chunk that is not compressed
NO_SUMMARY = RECORD.pack(0x02, 20) + bytes(20) + MAGIC  # a footer that has the reader scan the file
NOTHING = 0x80  # an opcode that readers skip


class CutMcap:
    """It has as much of a pathlib.Path as the library asks for."""

    suffix = '.mcap'

    def __init__(self, file: pathlib.Path, end: int, patch: tuple[int, bytes]) -> None:
        self._file, self._end, self._patch = file, end, patch

    @classmethod
    def of(cls, file: pathlib.Path) -> CutMcap | None:
        """Return None for a file that is whole, or is not MCAP at all."""
        size = file.stat().st_size
        with file.open('rb') as stream:
            head = stream.read(len(MAGIC))
            stream.seek(max(size - len(MAGIC), len(MAGIC)))
            if head != MAGIC or stream.read() == MAGIC:
                return None
            end, opcode = _whole_records(stream, len(MAGIC), size)
            inside = end + RECORD.size + CHUNK_HEAD
            stream.seek(inside - 12)  # the length of the name of a chunk's compression
            if opcode != CHUNK or inside > size or stream.read(4) != bytes(4):
                return cls(file, end, (0, b''))
            # The records of a chunk that is not compressed can stand on their own.
            patch = end, RECORD.pack(NOTHING, CHUNK_HEAD)
            return cls(file, _whole_records(stream, inside, size)[0], patch)

    def exists(self) -> bool:
        return True

    def is_dir(self) -> bool:
        return False

    def open(self, _mode: str) -> BinaryIO:
        return io.BufferedReader(_View(self._file, self._end, self._patch))


def _whole_records(stream: BinaryIO, at: int, size: int) -> tuple[int, int]:
    """Return where the whole records of data end, and the opcode there."""
    while True:
        stream.seek(at)
        opcode, length = RECORD.unpack(stream.read(RECORD.size).ljust(RECORD.size, b'\xff'))
        if opcode in (0, DATA_END) or at + RECORD.size + length > size:
            return at, opcode
        at += RECORD.size + length


class _View(io.RawIOBase):
    """A file up to `end`, with some bytes replaced, and then a footer."""

    def __init__(self, file: pathlib.Path, end: int, patch: tuple[int, bytes]) -> None:
        self._stream, self._end, self._patch, self._at = file.open('rb'), end, patch, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = offset + (0, self._at, self._end + len(NO_SUMMARY))[whence]
        return self._at

    def readinto(self, buffer: Any) -> int:
        at, (start, patch) = self._at, self._patch
        if at >= self._end:
            data = NO_SUMMARY[at - self._end :][: len(buffer)]
        elif start <= at < start + len(patch):
            data = patch[at - start :][: len(buffer)]
        else:
            self._stream.seek(at)
            data = self._stream.read(min(len(buffer), (start if at < start else self._end) - at))
        buffer[: len(data)], self._at = data, at + len(data)
        return len(data)

    def close(self) -> None:
        self._stream.close()
        super().close()
