"""Invite people to a trial, and join one."""

from typing import Any

from django.http import HttpRequest
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, Shape, text
from trials.models import Invitation, Role, Trial
from trials.selectors.people import invitations_of
from trials.services import invitations


def role_list() -> serializers.ListField:
    return serializers.ListField(child=serializers.ChoiceField(Role.choices), max_length=10)


def link_to(request: HttpRequest, secret: str) -> str:
    return request.build_absolute_uri(reverse("join", args=[secret]))


class NewInvitation(Shape):
    roles = role_list()
    days = serializers.IntegerField(default=invitations.USUAL_DAYS, help_text="Until it expires.")
    places = serializers.IntegerField(default=1, help_text="How many people can join by it.")
    note = text(200)


class InvitationOut(Shape):
    id = serializers.IntegerField()
    roles = role_list()
    note = serializers.CharField()
    places = serializers.IntegerField()
    joined = serializers.IntegerField()
    invited_by = serializers.CharField()
    expires_at = serializers.DateTimeField()


class InvitationMade(InvitationOut):
    link = serializers.CharField(read_only=True, help_text="It is not given again.")


class Invitations(Endpoint):
    @extend_schema(responses=InvitationOut(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Those that can still be used."""
        return Response(InvitationOut(invitations_of(self.user, self.find(Trial)), many=True).data)

    @extend_schema(request=NewInvitation, responses={201: InvitationMade})
    def post(self, request: Request, pk: int) -> Response:
        """Make a link that gives these roles to whoever opens it."""
        trial = self.find(Trial)
        made, secret = invitations.invite(user=self.user, trial=trial, **self.read(NewInvitation))
        return Response({**InvitationOut(made).data, "link": link_to(request, secret)}, 201)


class OneInvitation(Endpoint):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Revoke it. Those who have joined stay."""
        invitations.revoke(user=self.user, invitation=self.find(Invitation))
        return Response(status=204)


class Newcomer(Shape):
    username = serializers.CharField(max_length=150)
    name = serializers.CharField(max_length=200)
    email = serializers.EmailField(max_length=254, required=False, allow_blank=True)
    password = serializers.CharField(max_length=1000, trim_whitespace=False)


class Offer(Shape):
    trial = serializers.IntegerField(source="trial_id")
    title = serializers.CharField(source="trial.title")
    roles = role_list()
    invited_by = serializers.CharField(source="invited_by.get_full_name")
    expires_at = serializers.DateTimeField()


class Join(Endpoint):
    permission_classes: Any = []

    def invitation(self) -> Invitation:
        if invitation := invitations.invitation_by(self.kwargs["secret"]):
            return invitation
        raise exceptions.NotFound(invitations.CLOSED)

    @extend_schema(responses=Offer)
    def get(self, request: Request, secret: str) -> Response:
        """What a link offers. `secret` is its last part."""
        return Response(Offer(self.invitation()).data)

    @extend_schema(request=Newcomer, responses=Offer)
    def post(self, request: Request, secret: str) -> Response:
        """With a token and no body, join as yourself. With no token, make an account and join."""
        invitation = self.invitation()
        if request.user.is_authenticated:
            self.read(Shape)
            invitations.join(user=self.user, invitation=invitation)
        else:
            invitations.join_as_newcomer(invitation=invitation, **self.read(Newcomer))
        return Response(Offer(invitation).data)


ENDPOINTS = (
    ("trials/<int:pk>/invitations", Invitations, "invitations"),
    ("invitations/<int:pk>", OneInvitation, "invitation"),
    ("join/<slug:secret>", Join, "join"),
)
