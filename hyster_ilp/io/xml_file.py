"""Reading XML a record at a time, with errors that name the line. Entities are refused, never expanded."""

import io
import re
from collections.abc import Iterator
from itertools import islice
from math import isfinite
from typing import TYPE_CHECKING

from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.format import InputFile

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element, ParseError

_PIECE = 1 << 16  # characters


def root_tag(file: InputFile) -> str:
    """Entities can be declared only before the root, so a file that passes here is safe for the fast parser."""
    from defusedxml import DefusedXmlException, ElementTree

    stream = io.StringIO(file.text[:_PIECE].lstrip())
    try:
        return str(next(ElementTree.iterparse(stream, events=("start",)))[1].tag)
    except DefusedXmlException:
        line = file.text.count("\n", 0, file.text.find("<!ENTITY")) + 1
        raise HysterError(
            f"{file.path}:{line}: declares an XML entity, which is not read. Write out its text."
        ) from None
    except ElementTree.ParseError as error:
        raise _invalid(file, error) from None


def records(file: InputFile, *tags: str) -> Iterator["Element"]:
    """Each element with one of the tags, whole. It is emptied once the next is asked for."""
    from xml.etree.ElementTree import Element, ParseError, XMLPullParser

    root_tag(file)
    parser: XMLPullParser[Element] = XMLPullParser(["end"])
    try:
        for start in range(file.text.index("<"), len(file.text), _PIECE):
            parser.feed(file.text[start : start + _PIECE])
            for *_, element in parser.read_events():
                if isinstance(element, Element) and element.tag in tags:
                    yield element
                    element.clear()
        parser.close()
    except ParseError as error:
        raise _invalid(file, error) from None


def _invalid(file: InputFile, error: "ParseError") -> HysterError:
    cause = str(error).partition(":")[0]
    return HysterError(f"{file.path}:{error.position[0]}: not valid XML ({cause}). Is the file cut short?")


def place_of(file: InputFile, tags: str, index: int) -> str:
    """The file and line of an element, given how many with one of the tags, such as `box|points`, are before it."""
    opened = (found for found in re.finditer(rf"(?s)<!--.*?-->|<({tags})[\s/>]", file.text) if found[1])
    found = next(islice(opened, index, None), None)
    return f"{file.path}:{file.text.count(chr(10), 0, found.start()) + 1}" if found else str(file.path)


def number(element: "Element | None", name: str) -> float:
    """Raises ValueError, with a message for the user."""
    text = None if element is None else element.get(name)
    if text is None:
        raise ValueError(f"{name} is missing. Add it")
    return as_number(text, name)


def as_number(text: str, name: str) -> float:
    try:
        if isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise ValueError(f"{name} is {text[:60]!r}, which is not a number. Correct it")


def frame_number(element: "Element", name: str) -> int:
    value = number(element, name)
    if not (value.is_integer() and abs(value) < 2**53):
        raise ValueError(f"{name} is {element.get(name)!r}, which is not a whole frame number. Correct it")
    return int(value)
