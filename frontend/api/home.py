"""What is due across trials, and the list of codes."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.agenda import STANDINGS, agenda
from frontend.api.base import Endpoint, Shape, text
from trials import eppo


class TaskOut(Shape):
    standing = serializers.ChoiceField(list(STANDINGS))
    kind = serializers.CharField(
        help_text="application, assessment, photo-set, proposal-set or version."
    )
    id = serializers.IntegerField(help_text="Of that record.")
    trial = serializers.IntegerField(source="trial.pk")
    trial_title = serializers.CharField(source="trial.title")
    date = serializers.DateField()
    days = serializers.IntegerField(help_text="Until that date, in the trial's time zone.")
    title = serializers.CharField()
    detail = serializers.CharField()
    url = serializers.CharField(help_text="Its page.")


class Due(Endpoint):
    @extend_schema(responses=TaskOut(many=True))
    def get(self, request: Request) -> Response:
        """What is due and what waits for review, by your roles."""
        return Response(TaskOut(agenda(self.user), many=True).data)


class CodeSearch(Shape):
    q = text(100)
    kind = serializers.ChoiceField(eppo.KINDS, required=False)


class CodeOut(Shape):
    code = serializers.CharField()
    kind = serializers.CharField()
    name = serializers.CharField()
    scientific_name = serializers.CharField()


class Codes(Endpoint):
    @extend_schema(parameters=[CodeSearch], responses=CodeOut(many=True))
    def get(self, request: Request) -> Response:
        """Common codes whose code or names hold each word of `q`. Trials take others too."""
        asked = CodeSearch().run_validation(request.query_params)
        found = eppo.search(asked.get("q", ""), asked.get("kind", ""))
        return Response(CodeOut(found, many=True).data)


ENDPOINTS = (("due", Due, "due"), ("codes", Codes, "codes"))
