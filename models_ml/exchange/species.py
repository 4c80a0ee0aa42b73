"""Which species a label names."""

import re

from trials.crops import ALL_PLANTS, WEED, canonical
from trials.eppo import LISTED, code_named

CODE = re.compile("[A-Z0-9]{5,6}")


def species_named(label: str) -> str | None:
    """A known name or code, or what is written as a code. `Robot` is neither."""
    if label.lower() in (WEED, "weeds"):
        return WEED
    if label.lower() == ALL_PLANTS:
        return ALL_PLANTS
    code = canonical(code_named(label))
    return code if code in LISTED or CODE.fullmatch(label) else None
