"""The scores that a model proposes for a day's pots, and their review. All of it is blind."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, Number, Reason, Shape
from frontend.api.photos import JobOut
from frontend.api.phygen import changes_field, dates_field
from frontend.api.plants import AcceptedCount
from models_ml.models import FrozenModel, Proposal, ProposalSet
from models_ml.selectors.pot_days import measured_days
from models_ml.selectors.proposed import DECISIONS, STATES, galleries_of, gallery_of
from models_ml.services.pot_proposals import renew_proposals, start_applying
from models_ml.services.pot_review import accept_pots, decide_pot
from trials.access import find, require
from trials.models import Trial


class DriverOut(Shape):
    label = serializers.CharField()  # type: ignore[assignment]
    points = serializers.IntegerField()


class ProposedOut(Shape):
    score = Number()
    low = Number()
    high = Number()


class PotScoreOut(Shape):
    id = serializers.UUIDField()
    value = Number(allow_null=True)
    missing_reason = serializers.CharField()


class ProposalOut(Shape):
    id = serializers.IntegerField(source="proposal.pk")
    plot = serializers.CharField(source="proposal.unit.label")
    measurement = serializers.IntegerField(source="proposal.measurement_id", allow_null=True)
    proposed = ProposedOut(allow_null=True)
    drivers = DriverOut(many=True)
    flags = serializers.ListField(child=serializers.CharField(), help_text="Any: not in bulk.")
    state = serializers.ChoiceField(list(STATES))
    score = PotScoreOut(allow_null=True)


class ProposalSetOut(Shape):
    id = serializers.IntegerField(source="proposal_set.pk")
    date = serializers.DateField(source="proposal_set.date")
    daa = serializers.IntegerField(source="proposal_set.daa")
    assessment = serializers.IntegerField(source="assessment.pk", allow_null=True)
    changes = changes_field()
    done = serializers.IntegerField()
    waiting = serializers.IntegerField()
    flagged = serializers.IntegerField(help_text="Of those waiting.")


class ProposalSetDetail(ProposalSetOut):
    pots = ProposalOut(many=True)


class Application(Shape):
    model = serializers.IntegerField(
        min_value=1, help_text="A frozen one, of any trial that you manage."
    )
    dates = dates_field()


class ProposalSets(Endpoint):
    @extend_schema(responses=ProposalSetOut(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The proposals that are under review on each day."""
        trial = self.find(Trial)
        require(self.user, trial, "see_photos")
        return Response(ProposalSetOut(galleries_of(trial, measured_days(trial)), many=True).data)

    @extend_schema(request=Application, responses={202: JobOut})
    def post(self, request: Request, pk: int) -> Response:
        """Start the job that proposes scores for these days by a frozen model."""
        trial, given = self.find(Trial), self.read(Application)
        model = find(self.user, FrozenModel, given["model"])
        job = start_applying(user=self.user, trial=trial, model=model, dates=given["dates"])
        return Response(JobOut(job).data, 202)


class OneProposalSet(Endpoint):
    @extend_schema(responses=ProposalSetDetail)
    def get(self, request: Request, pk: int) -> Response:
        """Each pot's proposal and score, in field order."""
        proposal_set = self.find(ProposalSet)
        require(self.user, proposal_set.trial, "see_photos")
        gallery = gallery_of(proposal_set, measured_days(proposal_set.trial))
        return Response(ProposalSetDetail(gallery).data)


class RenewProposals(Endpoint):
    @extend_schema(request=None, responses={202: JobOut})
    def post(self, request: Request, pk: int) -> Response:
        """Fit or apply the set's model again, on the trial as it is now."""
        job = renew_proposals(user=self.user, proposal_set=self.find(ProposalSet))
        return Response(JobOut(job).data, 202)


class AcceptPots(Endpoint):
    @extend_schema(request=None, responses=AcceptedCount)
    def post(self, request: Request, pk: int) -> Response:
        """Accept all but the pots that are flagged, corrected or marked missing."""
        accepted = accept_pots(user=self.user, proposal_set=self.find(ProposalSet))
        return Response({"accepted": accepted})


class Decision(Reason):
    decision = serializers.ChoiceField(DECISIONS)
    value = Number(required=False, allow_null=True, help_text="Of a correction.")
    supersedes = serializers.UUIDField(
        required=False, allow_null=True, help_text="The pot's score, if it has one."
    )


class DecidePot(Endpoint):
    @extend_schema(request=Decision, responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        """Write the pot's score. A correction and a missing score need a reason."""
        decide_pot(user=self.user, proposal=self.find(Proposal), **self.read(Decision))
        return Response(status=204)
