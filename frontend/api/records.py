"""A trial's conditions, applications, deviations and attachments. None is for the blind."""

from itertools import chain
from typing import Any

from django.db import models
from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, FileEndpoint, Number, Reason, Shape, download, text
from frontend.api.media import ANY_FILE
from trials.access import require
from trials.models import Application, Attachment, Conditions, Deviation, Trial
from trials.selectors.records import attachments_of, conditions_of
from trials.services import applications, records


class Record(Shape, serializers.ModelSerializer[Any]):
    serializer_field_mapping = serializers.ModelSerializer.serializer_field_mapping | {
        models.FloatField: Number
    }


class RecordEndpoint(Endpoint):
    def unblinded(self) -> Trial:
        trial = self.find(Trial)
        require(self.user, trial, "see_treatments")
        return trial


class ConditionsRecord(Record):
    reason = serializers.CharField(
        max_length=500, required=False, allow_blank=True, write_only=True
    )

    class Meta:
        model = Conditions
        fields = [*chain(*Conditions.SECTIONS.values()), "reason"]


class TrialConditions(RecordEndpoint):
    @extend_schema(responses=ConditionsRecord)
    def get(self, request: Request, pk: int) -> Response:
        """Site, soil, crop and sowing."""
        return Response(ConditionsRecord(conditions_of(self.unblinded())).data)

    @extend_schema(request=ConditionsRecord, responses=ConditionsRecord)
    def patch(self, request: Request, pk: int) -> Response:
        """Fill them in. Once there are scores, changing a recorded value needs a reason."""
        trial, given = self.find(Trial), self.read(ConditionsRecord)
        conditions = records.record_conditions(user=self.user, trial=trial, **given)
        return Response(ConditionsRecord(conditions).data)


class ApplicationRecord(Record):
    class Meta:
        model = Application
        fields = ["id", "name", *chain(*Application.SECTIONS.values())]
        read_only_fields = ["name"]


class ApplicationChange(ApplicationRecord, Reason):
    class Meta(ApplicationRecord.Meta):
        fields = [*ApplicationRecord.Meta.fields, "reason"]


class Applications(RecordEndpoint):
    @extend_schema(responses=ApplicationRecord(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The applications, planned and made."""
        return Response(ApplicationRecord(self.unblinded().applications, many=True).data)

    @extend_schema(request=ApplicationRecord, responses={201: ApplicationRecord})
    def post(self, request: Request, pk: int) -> Response:
        """Add the next one."""
        trial, given = self.find(Trial), self.read(ApplicationRecord)
        added = applications.add_application(user=self.user, trial=trial, **given)
        return Response(ApplicationRecord(added).data, 201)


class OneApplication(Endpoint):
    @extend_schema(request=ApplicationChange, responses=ApplicationRecord)
    def patch(self, request: Request, pk: int) -> Response:
        """Record or redate it. What the protocol times from it moves along, unless scored."""
        application, given = self.find(Application), self.read(ApplicationChange, partial=True)
        applications.update_application(user=self.user, application=application, **given)
        return Response(ApplicationRecord(application).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Remove the last one, if nothing rests on it."""
        applications.remove_application(user=self.user, application=self.find(Application))
        return Response(status=204)


class DeviationRecord(Record):
    recorded_by = serializers.CharField(read_only=True)

    class Meta:
        model = Deviation
        fields = ["id", "kind", "date", "description", "cause", "impact", "recorded_by"]


class DeviationChange(DeviationRecord, Reason):
    class Meta(DeviationRecord.Meta):
        fields = [*DeviationRecord.Meta.fields, "reason"]


class Deviations(RecordEndpoint):
    @extend_schema(responses=DeviationRecord(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Deviations and amendments."""
        deviations = self.unblinded().deviations.select_related("recorded_by")
        return Response(DeviationRecord(deviations, many=True).data)

    @extend_schema(request=DeviationRecord, responses={201: DeviationRecord})
    def post(self, request: Request, pk: int) -> Response:
        """Record one."""
        trial, given = self.find(Trial), self.read(DeviationRecord)
        added = records.add_deviation(user=self.user, trial=trial, **given)
        return Response(DeviationRecord(added).data, 201)


class OneDeviation(Endpoint):
    @extend_schema(request=DeviationChange, responses=DeviationRecord)
    def patch(self, request: Request, pk: int) -> Response:
        """Correct it, with a reason."""
        deviation, given = self.find(Deviation), self.read(DeviationChange, partial=True)
        records.update_deviation(user=self.user, deviation=deviation, **given)
        return Response(DeviationRecord(deviation).data)


class NewAttachment(Shape):
    file = serializers.FileField(allow_empty_file=True)
    description = text(500)


class AttachmentOut(serializers.ModelSerializer[Attachment]):
    sha256 = serializers.CharField(source="asset.sha256")
    size = serializers.IntegerField(source="asset.size")
    added_by = serializers.CharField()

    class Meta:
        model = Attachment
        fields = ["id", "name", "description", "sha256", "size", "added_by", "added_at"]


class Attachments(RecordEndpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(responses=AttachmentOut(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The attached files."""
        return Response(AttachmentOut(attachments_of(self.unblinded()), many=True).data)

    @extend_schema(request=NewAttachment, responses={200: AttachmentOut, 201: AttachmentOut})
    def post(self, request: Request, pk: int) -> Response:
        """Attach a file of up to 50 MB; 200 if it was there already."""
        trial, given = self.find(Trial), self.read(NewAttachment)
        file = given.pop("file")
        attachment, new = records.add_attachment(
            user=self.user, trial=trial, name=file.name, content=file, **given
        )
        return Response(AttachmentOut(attachment).data, 201 if new else 200)


class OneAttachment(FileEndpoint):
    @extend_schema(responses=ANY_FILE)
    def get(self, request: Request, pk: int) -> FileResponse:
        """The file. A removed one can still be fetched by the id in the audit trail."""
        attachment = self.find(Attachment)
        require(self.user, attachment.trial, "see_treatments")
        return download(attachment.asset, attachment.name)

    @extend_schema(request=Reason, responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Take it off the list and out of the report. The body gives the `reason`."""
        attachment = self.find(Attachment)
        records.remove_attachment(user=self.user, attachment=attachment, **self.read(Reason))
        return Response(status=204)


ENDPOINTS = (
    ("trials/<int:pk>/conditions", TrialConditions, "conditions"),
    ("trials/<int:pk>/applications", Applications, "applications"),
    ("applications/<int:pk>", OneApplication, "application"),
    ("trials/<int:pk>/deviations", Deviations, "deviations"),
    ("deviations/<int:pk>", OneDeviation, "deviation"),
    ("trials/<int:pk>/attachments", Attachments, "attachments"),
    ("attachments/<int:pk>", OneAttachment, "attachment"),
)
