"""Reset a forgotten password."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, Shape
from frontend.views.passwords import ask_for_link
from trials.services import passwords


class Forgotten(Shape):
    account = serializers.CharField(max_length=254, help_text="A user name or an email address.")


class NewPassword(Shape):
    password = serializers.CharField(max_length=1000, trim_whitespace=False)


class OwnEmail(Shape):
    email = serializers.EmailField(max_length=254, allow_blank=True)
    password = serializers.CharField(max_length=1000, trim_whitespace=False, write_only=True)


class Resets(Endpoint):
    permission_classes: Any = []

    @extend_schema(request=Forgotten, responses={202: None}, auth=[])
    def post(self, request: Request) -> Response:
        """Have a link sent by email. The answer is the same whether or not the account exists."""
        ask_for_link(request._request, **self.read(Forgotten))
        return Response(status=202)


class OneReset(Endpoint):
    permission_classes: Any = []

    @extend_schema(request=NewPassword, responses={204: None}, auth=[])
    def put(self, request: Request, secret: str) -> Response:
        """Set the password, and end the account's sessions and tokens. `secret` ends the link."""
        if not (user := passwords.user_with(secret)):
            raise exceptions.NotFound(passwords.CLOSED)
        passwords.reset_password(user=user, **self.read(NewPassword))
        return Response(status=204)


class Email(Endpoint):
    @extend_schema(responses=OwnEmail)
    def get(self, request: Request) -> Response:
        """Where a link to reset your password would go."""
        return Response(OwnEmail(self.user).data)

    @extend_schema(request=OwnEmail, responses=OwnEmail)
    def put(self, request: Request) -> Response:
        """Set it or, with an empty one, remove it."""
        passwords.set_email(user=self.user, **self.read(OwnEmail))
        return Response(OwnEmail(self.user).data)


ENDPOINTS = (
    ("password-resets", Resets, "password-resets"),
    ("password-resets/<str:secret>", OneReset, "password-reset"),
    ("me/email", Email, "email"),
)
