"""The parts of an XLSX file, for what the library that reads its cells does not tell."""

import posixpath
import re
from xml.etree import ElementTree
from zipfile import ZipFile

WORKBOOK = "xl/workbook.xml"
ODS_CONTENT = "content.xml"
# An element that is never closed takes the rest, which would else be searched again for each one.
CELL = re.compile(r"<((?:\w+:)?)c\b([^<>]*?)(?:/>|>(.*?)(?:</\1c>|\Z))", re.DOTALL)
BUILT_IN_PERCENT_FORMATS = {"9", "10"}


def sheet_parts(package: ZipFile) -> dict[str, str]:
    """Each sheet's name, and the part that holds it."""
    links = ElementTree.fromstring(package.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    return {
        sheet.get("name", ""): posixpath.normpath(posixpath.join("xl", targets[link])).lstrip("/")
        for sheet in ElementTree.fromstring(package.read(WORKBOOK)).iterfind(".//{*}sheet")
        for name, link in sheet.items()
        if name.endswith("}id")
    }


def percent_styles(package: ZipFile) -> set[str]:
    """The styles that show a stored 0.15 as 15 %."""
    if "xl/styles.xml" not in package.namelist():
        return set()
    styles = ElementTree.fromstring(package.read("xl/styles.xml"))
    formats = BUILT_IN_PERCENT_FORMATS | {
        own.get("numFmtId", "")
        for own in styles.iterfind("{*}numFmts/{*}numFmt")
        if shows_percent(own.get("formatCode", ""))
    }
    used = styles.iterfind("{*}cellXfs/{*}xf")
    return {str(number) for number, style in enumerate(used) if style.get("numFmtId") in formats}


def shows_percent(number_format: str) -> bool:
    """A sign that is quoted or escaped is only printed, and multiplies nothing."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", number_format)


def attribute(attributes: str, name: str) -> str:
    found = re.search(rf"""\s{name}\s*=\s*["']([^"']*)""", attributes)
    return found[1] if found else ""


def place_of(reference: str) -> tuple[int, int]:
    """C49 is row 49 and column 2, since rows are counted as people see them."""
    letters = reference.rstrip("0123456789")
    column = 0
    for letter in letters.upper():
        column = column * 26 + ord(letter) - ord("@")
    return int(reference[len(letters) :]), column - 1


def column_letters(column: int) -> str:
    above, letter = divmod(column, 26)
    return (column_letters(above - 1) if above else "") + chr(ord("A") + letter)
