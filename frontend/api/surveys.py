"""Surveys: blocks of overlapping photos, and the rig that took them."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.assessments import Day
from frontend.api.base import Endpoint, Reason, text
from frontend.api.planning import RigShape
from imaging.models import Survey
from imaging.selectors.surveys import jobs_of
from imaging.services.surveys import add_survey, remove_survey, set_rig, update_survey
from trials.access import require
from trials.models import Trial


class SurveyDay(Day):
    name = text(100)


class SurveyDayChange(SurveyDay, Reason):
    pass


class SurveyOut(serializers.ModelSerializer[Survey]):
    class Meta:
        model = Survey
        fields = ["id", "trial", "date", "daa", "growth_stage", "name"]


class SurveyDetail(SurveyOut):
    job = serializers.SerializerMethodField()
    reconstruction = serializers.SerializerMethodField()

    class Meta(SurveyOut.Meta):
        fields = [*SurveyOut.Meta.fields, "rig", "job", "reconstruction"]

    def get_job(self, survey: Survey) -> int | None:
        return jobs_of(survey).values_list("pk", flat=True).last()

    def get_reconstruction(self, survey: Survey) -> int | None:
        return survey.reconstructions.values_list("pk", flat=True).last()


class Surveys(Endpoint):
    @extend_schema(responses=SurveyOut(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The trial's surveys."""
        trial = self.find(Trial)
        require(self.user, trial, "see_surveys")
        return Response(SurveyOut(trial.surveys.select_related("application"), many=True).data)

    @extend_schema(request=SurveyDay, responses={201: SurveyOut})
    def post(self, request: Request, pk: int) -> Response:
        """The survey of this day and name, created if there is none."""
        survey = add_survey(user=self.user, trial=self.find(Trial), **self.read(SurveyDay))
        return Response(SurveyOut(survey).data, 201)


class OneSurvey(Endpoint):
    @extend_schema(responses=SurveyDetail)
    def get(self, request: Request, pk: int) -> Response:
        """The survey, with its rig and the ids of its latest job and result."""
        survey = self.find(Survey)
        require(self.user, survey.trial, "see_surveys")
        return Response(SurveyDetail(survey).data)

    @extend_schema(request=SurveyDayChange, responses=SurveyOut)
    def put(self, request: Request, pk: int) -> Response:
        """Correct the date, growth stage and name. Its digital assessment moves with it."""
        survey = self.find(Survey)
        update_survey(user=self.user, survey=survey, **self.read(SurveyDayChange))
        return Response(SurveyOut(survey).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Remove a survey that never had a file."""
        remove_survey(user=self.user, survey=self.find(Survey))
        return Response(status=204)


class SurveyRig(Endpoint):
    @extend_schema(request=RigShape, responses=SurveyDetail)
    def put(self, request: Request, pk: int) -> Response:
        """Give the survey the rig that took its photos."""
        survey = set_rig(user=self.user, survey=self.find(Survey), rig=request.data or {})
        return Response(SurveyDetail(survey).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Do without a rig."""
        set_rig(user=self.user, survey=self.find(Survey), rig=None)
        return Response(status=204)
