"""Follow the hash chain of an exported audit trail."""

import datetime as dt
import hashlib
import json
from dataclasses import dataclass, field
from typing import IO, Any

from trials.errors import check_json

MAX_TEXT_BYTES = 64 * 2**20

Signer = tuple[str, str, dt.datetime]


@dataclass(frozen=True)
class Chain:
    """As far as it holds. `scores` has the value that it records for each score's id.

    `signers` are those since the last amendment.
    """

    entries: int
    head: str
    fault: str = ""
    scores: dict[str, float | None] = field(default_factory=dict)
    signers: tuple[Signer, ...] = ()


def followed(trail: IO[bytes]) -> Chain:
    """A line's hash opens the next line, and the last one's is the head."""
    head, count, scores = "", 0, {}
    signers: list[Signer] = []
    while line := trail.readline(MAX_TEXT_BYTES):
        try:
            check_json("The line", line)
            previous, _, number, _, _, table, _, _, after, _ = json.loads(line)
            if table == "trials_score" and after:
                scores[after["id"]] = after["value"]
            elif table == "trials_signature":
                signers.append(signer_of(after))
            elif table == "trials_amendment":
                signers.clear()
        except (ValueError, LookupError, TypeError, RecursionError):
            return Chain(count, head, f"cannot be read at line {count + 1}")
        if (previous, number) != (head, count + 1):
            return Chain(count, head, f"has a broken chain between entries {count} and {count + 1}")
        head, count = hashlib.sha256(line.rstrip(b"\r\n")).hexdigest(), count + 1
    return Chain(count, head, "" if count else "is empty", scores, tuple(signers))


def signer_of(signature: dict[str, Any]) -> Signer:
    """Of a signature in the trail or in the archive's record, which gives whole seconds."""
    time = dt.datetime.fromisoformat(signature["signed_at"]).replace(microsecond=0)
    return signature["name"], signature["statement"], time
