"""Files in and out: imports, and the files that other tools read."""

from typing import Any

from django.http import Http404, HttpResponse, HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, FileEndpoint, Shape, attachment, download, file_name, text
from frontend.api.media import ANY_FILE
from trials.access import require
from trials.design.kinds import RANDOMISED
from trials.models import SheetImport, Trial
from trials.selectors.sheets import FILES, file_of, filled_in, imports_of
from trials.services.score_import import CORRECTION, SUBSAMPLE
from trials.services.sheet_assessments import Destination
from trials.services.sheet_import import DETAILS, Answers, Outcome, import_scores, import_trial
from trials.sheets.content import refusal
from trials.sheets.dates import DAY_FIRST, MONTH_FIRST
from trials.sheets.roles import ROLES
from trials.sheets.table import read_bytes
from trials.sheets.telling import problems_json, reading_json

MAX_LISTED = 1000


class VariableAnswer(Shape):
    date = serializers.DateField(required=False)
    assessment = serializers.IntegerField(required=False, help_text="Its id.")
    skip = serializers.BooleanField(required=False)


class SheetUpload(Shape):
    file = serializers.FileField(allow_empty_file=True)
    store = serializers.BooleanField(default=False, help_text="Otherwise it is only a preview.")
    sheet = text(100)
    part = text(1000)
    columns = serializers.JSONField(required=False, help_text="A role for each heading named.")
    variables = serializers.JSONField(
        required=False, help_text="For each key named, a `date`, an `assessment` or `skip`."
    )
    decimal = serializers.ChoiceField([".", ","], required=False)
    date_order = serializers.ChoiceField([DAY_FIRST, MONTH_FIRST], required=False)
    date = serializers.DateField(required=False, help_text="For scores that have none.")
    rater = text(200)
    repeats = serializers.ChoiceField([CORRECTION, SUBSAMPLE], required=False)
    reason = text(500)

    def validate_columns(self, given: Any) -> Any:
        return serializers.DictField(child=serializers.ChoiceField(ROLES)).run_validation(given)

    def validate_variables(self, given: Any) -> dict[str, Destination]:
        answers = serializers.DictField(child=VariableAnswer()).run_validation(given)
        return {key: Destination(**answer) for key, answer in answers.items()}


class LayoutUpload(SheetUpload):
    title = text(200)
    crop = text(50)
    site = text(200)
    application_date = serializers.DateField(required=False)
    time_zone = text(64)
    unit_kind = serializers.ChoiceField(Trial.UnitKind.choices, required=False)
    design = serializers.ChoiceField(list(RANDOMISED), required=False)


class RowProblem(Shape):
    row = serializers.IntegerField(allow_null=True)
    message = serializers.CharField()


class Imported(Shape):
    stored = serializers.BooleanField()
    trial = serializers.IntegerField(allow_null=True)
    added = serializers.IntegerField()
    corrected = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    questions = serializers.DictField(child=serializers.CharField(), help_text="By field.")
    errors = RowProblem(many=True)  # type: ignore[assignment]
    warnings = RowProblem(many=True)
    parts = serializers.ListField(child=serializers.CharField())
    assessments = serializers.ListField(child=serializers.DictField())
    reading = serializers.DictField(required=False, help_text="In a preview: what the file says.")


class ImportOut(serializers.ModelSerializer[SheetImport]):
    sha256 = serializers.CharField(source="asset.sha256")
    imported_by = serializers.CharField(source="imported_by.username")

    class Meta:
        model = SheetImport
        fields = [
            *("id", "name", "sha256", "format", "part", "answers", "added", "corrected"),
            *("imported_by", "imported_at"),
        ]


def _arguments(given: dict[str, Any]) -> dict[str, Any]:
    file, store = given.pop("file"), given.pop("store")
    details = {name: given.pop(name) for name in DETAILS if name in given}
    upload = {"name": file.name, "data": read_bytes(file), "store": store}
    return {**upload, "answers": Answers(**given), **details}


def _told(outcome: Outcome, store: bool) -> Response:
    told = {name: getattr(outcome, name) for name in ("stored", "added", "corrected", "unchanged")}
    told |= {
        "trial": outcome.trial_id,
        "questions": outcome.questions,
        "errors": problems_json(outcome.errors[:MAX_LISTED]),
        "warnings": problems_json(outcome.warnings[:MAX_LISTED]),
        "parts": outcome.parts,
        "assessments": [
            {
                "variable": placement.variable.key,
                "id": assessment.pk if outcome.stored or assessment not in placement.new else None,
                "title": assessment.title,
                "date": assessment.date,
                "new": assessment in placement.new,
                "scores": len(scores),
            }
            for placement in outcome.placements
            for assessment, scores in placement.scores.items()
        ],
    }
    if not store:
        return Response(told | {"reading": reading_json(outcome.reading)})
    if outcome.ready:
        return Response(told, 201 if outcome.stored else 200)
    detail = refusal(outcome.errors) if outcome.errors else next(iter(outcome.questions.values()))
    return Response(told | {"detail": str(detail)}, 400)


class NewTrialImport(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(request=LayoutUpload, responses={200: Imported, 201: Imported})
    def post(self, request: Request) -> Response:
        """Preview or create a trial from a layout or an ARM shell, with any scores in it."""
        given = _arguments(self.read(LayoutUpload))
        return _told(import_trial(user=self.user, **given), given["store"])


class Imports(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(responses=ImportOut(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The files that were imported, the latest first."""
        return Response(ImportOut(imports_of(self.user, self.find(Trial)), many=True).data)

    @extend_schema(request=SheetUpload, responses={200: Imported, 201: Imported})
    def post(self, request: Request, pk: int) -> Response:
        """Preview or import a file's variables and scores: all of them, or none."""
        trial = self.find(Trial)
        require(self.user, trial, "manage")
        given = _arguments(self.read(SheetUpload))
        return _told(import_scores(user=self.user, trial=trial, **given), given["store"])


class ImportedFile(FileEndpoint):
    @extend_schema(responses=ANY_FILE)
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        """The file as it was imported."""
        imported = self.find(SheetImport)
        require(self.user, imported.trial, "see_treatments")
        return download(imported.asset, imported.name)


class FilledShell(FileEndpoint):
    @extend_schema(responses=ANY_FILE)
    def get(self, request: Request, pk: int) -> HttpResponse:
        """An imported ARM rating shell, with the trial's scores written in."""
        shell = self.find(SheetImport)
        return attachment(filled_in(self.user, shell), shell.name)


class TrialFile(FileEndpoint):
    @extend_schema(
        parameters=[OpenApiParameter("name", str, "path", enum=FILES)], responses=ANY_FILE
    )
    def get(self, request: Request, pk: int, name: str) -> HttpResponse:
        """The layout, the scores, or Field Book's field and trait files, which raters get too."""
        trial = self.find(Trial)
        if name not in FILES:
            raise Http404(f"The files are {', '.join(FILES)}.")
        return attachment(file_of(self.user, trial, name), file_name(trial, name))


ENDPOINTS = (
    ("imports", NewTrialImport, "import-trial"),
    ("trials/<int:pk>/imports", Imports, "imports"),
    ("imports/<int:pk>/file", ImportedFile, "imported-file"),
    ("imports/<int:pk>/filled", FilledShell, "filled-shell"),
    ("trials/<int:pk>/files/<name>", TrialFile, "trial-file"),
)
