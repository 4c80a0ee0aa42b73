"""The errors that every door (page, API, command, job) shows to the user as they are."""

MAX_JSON_NODES = 2_000_000


class InputError(ValueError):
    """What the user gave cannot be used. The message is one line that names the cause."""


class ConflictError(InputError):
    """Someone else changed the thing first. Nothing was overwritten."""


class LockedError(InputError):
    """The trial is signed. The same request will work once an amendment has reopened it."""


class TooOftenError(InputError):
    """A limit on rate was reached. The same request will work later."""


def check_size(name: str, size_bytes: int, limit_bytes: int) -> None:
    if size_bytes > limit_bytes:
        raise InputError(f"{name} is larger than the limit of {limit_bytes // 2**20:,} MB.")


def check_json(name: str, data: bytes, limit: int = MAX_JSON_NODES) -> None:
    """Before it is parsed, since the three bytes `[],` become 64 in memory."""
    if data.count(b"[") + data.count(b"{") > limit:
        raise InputError(f"{name} has more than the limit of {limit:,} lists and objects.")
