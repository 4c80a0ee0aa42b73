"""Conditions that Django's own lookups are too slow for."""

from collections.abc import Iterable
from typing import Any

from django.db.models import F, Lookup, Q

MAX_BIGINT = 2**63 - 1


class _Among(Lookup):
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, params = self.process_lhs(compiler, connection)
        return f"{column} = ANY(%s::bigint[])", (*params, self.rhs)


def among(field: str, ids: Iterable[int]) -> Q:
    """`field__in` for thousands of ids, which go as one array and not as a parameter each."""
    listed = ",".join([str(pk) for pk in ids if abs(pk) <= MAX_BIGINT])
    return Q(_Among(F(field), f"{{{listed}}}"))
