"""Trials, their layout and their people."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, Reason, Shape, flat, text
from frontend.api.plans import Described, Planned, PlannedTreatment, many
from trials.access import require, rights_of
from trials.design.layout import MAX_SEED, MAX_TREATMENTS
from trials.models import Role, Trial, User
from trials.selectors.layout import placed_units, treatments_of
from trials.selectors.people import team
from trials.services.people import set_roles
from trials.services.planning import create_trial, update_trial

OPEN = ("unit_kind", "plot_width_m", "plot_length_m", "show_control", "layout_version")
SECRET = ("objective", "seed", "factors", "protocol_name", "spray_volume_l_ha", "overage_percent")


class TrialDetails(Described):
    site = text(200)
    time_zone = serializers.CharField(max_length=64, required=False)
    application_date = serializers.DateField(help_text="Of application A.")
    control = serializers.IntegerField(
        required=False,
        allow_null=True,
        help_text="The untreated control's number. Of plain names, it is the first by default.",
    )


class NewTrial(TrialDetails, Planned):
    seed = serializers.IntegerField(required=False, min_value=0, max_value=MAX_SEED)


class TrialChange(TrialDetails, Reason):
    treatments = many(serializers.CharField(max_length=200), MAX_TREATMENTS)


class TrialSummary(serializers.ModelSerializer[Trial]):
    class Meta:
        model = Trial
        fields = ["id", "title", "crop", "target", "site", "time_zone", "design", "rendered"]


class PlotOut(Shape):
    plot = serializers.CharField(source="label")
    block = serializers.CharField()
    row = serializers.IntegerField()
    column = serializers.IntegerField()
    treatment = serializers.IntegerField(required=False, help_text="Its number. Not for the blind.")
    incomplete_block = serializers.CharField(required=False)
    external_id = serializers.CharField(required=False)


class TreatmentOut(PlannedTreatment):
    number = serializers.IntegerField()


class TrialOut(TrialSummary):
    application_date = serializers.DateField()
    plots = PlotOut(many=True)
    objective = serializers.CharField(required=False)
    seed = serializers.IntegerField(required=False, help_text="Null for a given layout.")
    factors = serializers.ListField(child=serializers.CharField(), required=False)
    treatments = TreatmentOut(many=True, required=False)

    class Meta(TrialSummary.Meta):
        fields = [
            *TrialSummary.Meta.fields,
            *OPEN,
            "application_date",
            "plots",
            *SECRET,
            "treatments",
        ]


def shown(user: User, trial: Trial) -> Any:
    """What could betray a treatment is added for those who may see it, not hidden from others."""
    plots = list(trial.units.values("label", "block", "row", "column"))
    known: Any = {**TrialSummary(trial).data, "plots": plots}
    known |= {name: getattr(trial, name) for name in OPEN}
    known["application_date"] = trial.applications.earliest("name").date
    if rights_of(user, trial).see_treatments:
        known["plots"] = [vars(u) | {"treatment": u.treatment_number} for u in placed_units(trial)]
        known |= {name: getattr(trial, name) for name in SECRET}
        known["treatments"] = treatments_of(trial)
    return {name: value for name, value in TrialOut(known).data.items() if name in known}


class Trials(Endpoint):
    @extend_schema(responses=TrialSummary(many=True), operation_id="trials_list")
    def get(self, request: Request) -> Response:
        """The trials in which you have a role."""
        return Response(flat(TrialSummary, Trial.objects.visible_to(self.user)))

    @extend_schema(request=NewTrial, responses={201: TrialOut})
    def post(self, request: Request) -> Response:
        """Create and randomise a trial, in complete blocks unless `design` says otherwise."""
        return Response(shown(self.user, create_trial(user=self.user, **self.read(NewTrial))), 201)


class OneTrial(Endpoint):
    @extend_schema(responses=TrialOut)
    def get(self, request: Request, pk: int) -> Response:
        """A trial and its layout. Raters and reviewers get no treatments, seed or objective."""
        return Response(shown(self.user, self.find(Trial)))

    @extend_schema(request=TrialChange, responses=TrialOut)
    def patch(self, request: Request, pk: int) -> Response:
        """Correct the details. Once there are scores, this needs a reason."""
        trial = self.find(Trial)
        update_trial(user=self.user, trial=trial, **self.read(TrialChange, partial=True))
        return Response(shown(self.user, trial))


class Person(Shape):
    username = serializers.CharField(max_length=150)
    name = text(200)
    roles = serializers.ListField(child=serializers.ChoiceField(Role.choices), max_length=10)
    password = serializers.CharField(read_only=True, allow_null=True, help_text="If it is new.")


class People(Endpoint):
    @extend_schema(responses=Person(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Who takes part, and as what."""
        trial = self.find(Trial)
        require(self.user, trial, "manage")
        return Response([_person(person, roles) for person, roles in team(trial).items()])

    @extend_schema(request=Person, responses=Person)
    def post(self, request: Request, pk: int) -> Response:
        """Set a person's roles. A new user name with a full name creates the account."""
        trial, given = self.find(Trial), self.read(Person)
        person, password = set_roles(user=self.user, trial=trial, **given)
        return Response(_person(person, given["roles"]) | {"password": password})


def _person(person: User, roles: list[str]) -> dict[str, Any]:
    return {"username": person.username, "name": person.name, "roles": roles}
