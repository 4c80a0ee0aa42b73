"""A trial's audit trail: as stored, in words, and as files."""

from typing import Any

from django.http import Http404, HttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, FileEndpoint, Shape, attached, text
from frontend.api.media import ANY_FILE
from trials.models import AuditEntry, Trial
from trials.selectors.audit import first_broken_entry, trail
from trials.selectors.audit_words import Told, told, trail_csv
from trials.selectors.trail import trail_lines

PAGE = 1000
FILES = ["audit.csv", "audit.jsonl"]


class AuditOut(serializers.ModelSerializer[AuditEntry]):
    class Meta:
        model = AuditEntry
        fields = [
            *("number", "at", "actor", "table_name", "action", "before", "after", "reason"),
            *("previous_hash", "hash"),
        ]


class ChangeOut(Shape):
    field = serializers.CharField()
    old = serializers.CharField()
    new = serializers.CharField()


class WordsOut(Shape):
    what = serializers.CharField()
    record = serializers.CharField()
    changes = ChangeOut(many=True)
    why = serializers.CharField()


class ToldOut(AuditOut):
    words = WordsOut()

    class Meta(AuditOut.Meta):
        fields = [*AuditOut.Meta.fields, "words"]


class TrailFilter(Shape):
    after = serializers.IntegerField(default=0, min_value=0, max_value=2**62)
    who = text(400)
    table = text(100)
    plot = text(50)
    since = serializers.DateField(required=False, help_text="In the trial's time zone.")
    until = serializers.DateField(required=False)
    why = text(500)
    changes = serializers.BooleanField(required=False, help_text="Leave out what was only added.")


class Audit(Endpoint):
    @extend_schema(parameters=[TrailFilter], responses=ToldOut(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Up to 1,000 entries of the audit trail, following the one numbered `after`."""
        trial = self.find(Trial)
        entries = trail(self.user, trial, **TrailFilter().run_validation(request.query_params))
        return Response([_row(each) for each in told(trial, entries[:PAGE])])


def _row(each: Told) -> dict[str, Any]:
    """As `ToldOut` would give it, in a tenth of the time."""
    words = {"what": each.what, "record": each.record, "why": each.why}
    stored = {name: getattr(each.entry, name) for name in AuditOut.Meta.fields}
    return stored | {"words": words | {"changes": [*map(vars, each.changes)]}}


class ChainOut(Shape):
    entries = serializers.IntegerField()
    head = serializers.CharField()
    broken_at = serializers.IntegerField(allow_null=True, help_text="Null if the chain holds.")


class Chain(Endpoint):
    @extend_schema(responses=ChainOut)
    def get(self, request: Request, pk: int) -> Response:
        """Work out every entry's hash again."""
        trial = self.find(Trial)
        head = trail(self.user, trial).latest("number")
        broken_at = first_broken_entry(trial)
        return Response({"entries": head.number, "head": head.hash, "broken_at": broken_at})


class AuditFile(FileEndpoint):
    @extend_schema(
        parameters=[OpenApiParameter("name", str, "path", enum=FILES), TrailFilter],
        responses=ANY_FILE,
    )
    def get(self, request: Request, pk: int, name: str) -> HttpResponse:
        """The filtered entries in words, as CSV; or the whole chain, for `phytoscore verify`."""
        if name not in FILES:
            raise Http404(f"The files are {' and '.join(FILES)}.")
        trial = self.find(Trial)
        if name == "audit.csv":
            entries = trail(self.user, trial, **TrailFilter().run_validation(request.query_params))
            content, kind = trail_csv(trial, entries), "text/csv; charset=utf-8"
        else:
            last = trail(self.user, trial).latest("number")
            content, kind = b"".join(trail_lines(trial, last.number)), "application/jsonl"
        return attached(HttpResponse(content, content_type=kind), f"trial-{pk}-{name}")


ENDPOINTS = (
    ("trials/<int:pk>/audit", Audit, "audit"),
    ("trials/<int:pk>/audit-chain", Chain, "audit-chain"),
    ("trials/<int:pk>/audit/<name>", AuditFile, "audit-export"),
)
