"""Walk through XML without keeping it."""

from __future__ import annotations

from collections.abc import Callable
from xml.parsers import expat

from path_tracker.errors import InputError

MAX_ELEMENTS = 5_000_000
MAX_DEPTH = 100
MAX_TAG = 2**20  # bytes

# It is given the tags from the root down, with no prefixes, and the attributes, text and line.
Visitor = Callable[[list[str], dict[str, str], str, int], None]


def walk(data: bytes, kind: str, visit: Visitor) -> None:
    """Visit each element as it ends."""
    parser = expat.ParserCreate()
    tags: list[str] = []
    opened: list[tuple[dict[str, str], int]] = []
    text: list[str] = []
    count = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal count
        count += 1 + len(attributes) // 8
        if count > MAX_ELEMENTS or len(tags) > MAX_DEPTH:
            raise InputError(f'{kind} may have {MAX_ELEMENTS:,} elements, nested {MAX_DEPTH} deep')
        tags.append(tag.rpartition(':')[2])
        opened.append((attributes, parser.CurrentLineNumber))
        text.clear()

    def end(_: str) -> None:
        attributes, line = opened.pop()
        visit(tags, attributes, ''.join(text), line)
        tags.pop()
        text.clear()

    def refuse_entity(*_: object) -> None:
        raise InputError(f'it is not valid {kind}: it declares an entity')

    parser.buffer_text, parser.CharacterDataHandler = True, text.append
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.EntityDeclHandler = refuse_entity
    try:
        for fed in range(0, len(data) + 1, MAX_TAG):
            parser.Parse(data[fed : fed + MAX_TAG], fed + MAX_TAG > len(data))
            if parser.CurrentByteIndex < fed - MAX_TAG:
                raise InputError(
                    f'line {parser.CurrentLineNumber}: a tag is over {MAX_TAG >> 20} MiB long'
                )
    except InputError:
        raise
    except expat.ExpatError as error:
        reason = expat.ErrorString(error.code)
        raise InputError(f'line {error.lineno}: it is not valid {kind}: {reason}') from None
    except (ValueError, LookupError):
        raise InputError('the encoding that it declares cannot be read; save it as UTF-8') from None
