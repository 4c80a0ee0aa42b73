"""Corrections, exclusions, the checklist, signatures and amendments."""

from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.assessments import ScoreOut
from frontend.api.base import Endpoint, FileEndpoint, Number, Shape, download, text
from frontend.api.media import ANY_FILE
from models_ml.selectors.checklist import checklist
from models_ml.services.signing import sign
from trials.access import require
from trials.models import Amendment, Exclusion, Score, Signature, SignedFile, Trial, Version
from trials.selectors.audit import chain_head
from trials.selectors.exclusions import exclusions_of
from trials.selectors.signing import meanings_open_to, signed_version, versions_of
from trials.services.amendments import amend, unblind
from trials.services.corrections import correct_score
from trials.services.exclusions import exclude_plot, undo_exclusion
from trials.variables import MAX_TEXT


class Why(Shape):
    reason = serializers.CharField(max_length=500)


class CorrectionIn(Why):
    value = Number(required=False, allow_null=True)
    missing_reason = text(500)
    text = text(MAX_TEXT)


class Correction(Endpoint):
    @extend_schema(request=CorrectionIn, responses={201: ScoreOut})
    def post(self, request: Request, pk: str) -> Response:
        """As a manager, supersede a rater's score. The old one stays on record."""
        score = correct_score(user=self.user, score=self.find(Score), **self.read(CorrectionIn))
        return Response(ScoreOut(score).data, 201)


class ExclusionIn(Why):
    plot = serializers.CharField(max_length=50)
    assessment = serializers.IntegerField(
        required=False, allow_null=True, max_value=2**62, help_text="Null for the whole trial."
    )


class ExclusionOut(serializers.ModelSerializer[Exclusion]):
    plot = serializers.CharField(source="unit.label")
    excluded_by = serializers.CharField(source="excluded_by.username")
    undone_by = serializers.CharField(source="undone_by.username", allow_null=True)

    class Meta:
        model = Exclusion
        fields = [
            *("id", "plot", "assessment", "reason", "excluded_by", "excluded_at"),
            *("undone_reason", "undone_by", "undone_at"),
        ]


class Exclusions(Endpoint):
    @extend_schema(responses=ExclusionOut(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The plots that are left out of the analyses, and those that were."""
        trial = self.find(Trial)
        require(self.user, trial, "see_treatments")
        return Response(ExclusionOut(exclusions_of(trial), many=True).data)

    @extend_schema(request=ExclusionIn, responses={201: ExclusionOut})
    def post(self, request: Request, pk: int) -> Response:
        """Leave a plot out of one assessment's analysis, or of all."""
        exclusion = exclude_plot(user=self.user, trial=self.find(Trial), **self.read(ExclusionIn))
        return Response(ExclusionOut(exclusion).data, 201)


class UndoExclusion(Endpoint):
    @extend_schema(request=Why, responses=ExclusionOut)
    def post(self, request: Request, pk: int) -> Response:
        """Take the plot back in."""
        undone = undo_exclusion(user=self.user, exclusion=self.find(Exclusion), **self.read(Why))
        return Response(ExclusionOut(undone).data)


class GapOut(Shape):
    text = serializers.CharField()
    blocks = serializers.BooleanField(help_text="If not, it can be signed for with a remark.")


class CheckOut(Shape):
    topic = serializers.CharField()
    gaps = GapOut(many=True)


class ChecklistOut(Shape):
    shown = serializers.CharField(help_text="The audit trail's head. Send it with the signature.")
    signed_version = serializers.IntegerField(allow_null=True, help_text="Null for a draft.")
    meanings = serializers.ListField(child=serializers.CharField(), help_text="Yours to sign.")
    checks = CheckOut(many=True)


class Checklist(Endpoint):
    @extend_schema(responses=ChecklistOut)
    def get(self, request: Request, pk: int) -> Response:
        """What is missing. Get this before you read what you are to sign."""
        trial = self.find(Trial)
        shown, version = chain_head(trial), signed_version(trial)
        trial.refresh_from_db()
        state = {
            "shown": shown,
            "signed_version": version and version.number,
            "meanings": meanings_open_to(self.user, trial),
            "checks": checklist(self.user, trial),
        }
        return Response(ChecklistOut(state).data)


class SignatureIn(Shape):
    meaning = serializers.ChoiceField(Signature.Meaning.choices)
    shown = serializers.CharField(max_length=64, help_text="From the checklist.")
    password = serializers.CharField(max_length=1000, trim_whitespace=False, write_only=True)
    remark = text(2000)


class SignedFileOut(serializers.ModelSerializer[SignedFile]):
    sha256 = serializers.CharField(source="asset.sha256")
    size = serializers.IntegerField(source="asset.size")

    class Meta:
        model = SignedFile
        fields = ["name", "sha256", "size"]


class SignatureOut(serializers.ModelSerializer[Signature]):
    version = serializers.IntegerField(source="version.number")
    files = SignedFileOut(many=True)

    class Meta:
        model = Signature
        fields = [
            *("id", "version", "name", "meaning", "statement", "signed_at"),
            *("audit_number", "audit_head", "files"),
        ]


class AmendmentOut(serializers.ModelSerializer[Amendment]):
    class Meta:
        model = Amendment
        fields = ["reason", "name", "opened_at"]


class VersionOut(serializers.ModelSerializer[Version]):
    signatures = SignatureOut(many=True)
    amendment = AmendmentOut(allow_null=True)

    class Meta:
        model = Version
        fields = [
            *("number", "audit_number", "audit_head", "scores", "gaps", "remark"),
            *("signatures", "amendment"),
        ]


class Versions(Endpoint):
    @extend_schema(responses=VersionOut(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The signed versions. The trial is locked while the last has no amendment."""
        trial = self.find(Trial)
        require(self.user, trial, "see_treatments")
        return Response(VersionOut(versions_of(trial), many=True).data)


class Signatures(Endpoint):
    @extend_schema(request=SignatureIn, responses={201: SignatureOut})
    def post(self, request: Request, pk: int) -> Response:
        """Sign, with your password. 409 if the trial has changed since `shown`."""
        signature = sign(user=self.user, trial=self.find(Trial), **self.read(SignatureIn))
        return Response(SignatureOut(signature).data, 201)


class SignatureFile(FileEndpoint):
    @extend_schema(
        parameters=[OpenApiParameter("name", str, "path")],
        responses=ANY_FILE,
    )
    def get(self, request: Request, pk: int, name: str) -> FileResponse:
        """A file as it was made with this signature. Its bytes never change."""
        signature = self.find(Signature)
        require(self.user, signature.trial, "see_treatments")
        file = get_object_or_404(signature.files, name=name)
        return download(file.asset, f"trial-{file.trial_id}-v{signature.version.number}-{name}")


class Unblinding(Endpoint):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        """As a reviewer of a signed trial, see its treatments from now on, in order to sign."""
        unblind(user=self.user, trial=self.find(Trial))
        return Response(status=204)


class Amendments(Endpoint):
    @extend_schema(request=Why, responses={201: AmendmentOut})
    def post(self, request: Request, pk: int) -> Response:
        """Reopen a signed trial."""
        amendment = amend(user=self.user, trial=self.find(Trial), **self.read(Why))
        return Response(AmendmentOut(amendment).data, 201)


ENDPOINTS = (
    ("scores/<uuid:pk>/correction", Correction, "correction"),
    ("trials/<int:pk>/exclusions", Exclusions, "exclusions"),
    ("exclusions/<int:pk>/undo", UndoExclusion, "undo-exclusion"),
    ("trials/<int:pk>/checklist", Checklist, "checklist"),
    ("trials/<int:pk>/versions", Versions, "versions"),
    ("trials/<int:pk>/signatures", Signatures, "signatures"),
    ("signatures/<int:pk>/files/<name>", SignatureFile, "signed-file"),
    ("trials/<int:pk>/unblinding", Unblinding, "unblinding"),
    ("trials/<int:pk>/amendments", Amendments, "amendments"),
)
