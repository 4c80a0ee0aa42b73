"""Get, list and revoke tokens."""

from typing import Any

from django.contrib.auth import authenticate
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.base import Endpoint, Shape
from trials.services.people import create_token


class Credentials(Shape):
    username = serializers.CharField(max_length=150)
    password = serializers.CharField(max_length=1000, trim_whitespace=False)
    name = serializers.CharField(max_length=100, default="API")


class NewToken(Shape):
    id = serializers.IntegerField()
    token = serializers.CharField()


class Token(Shape):
    id = serializers.IntegerField()
    name = serializers.CharField()
    created_at = serializers.DateTimeField()


class Tokens(Endpoint):
    def get_permissions(self) -> Any:
        return [] if self.request.method == "POST" else super().get_permissions()

    @extend_schema(responses=Token(many=True))
    def get(self, request: Request) -> Response:
        """Your tokens. Only their hashes are kept, so none can be shown again."""
        return Response(Token(self.user.tokens.all(), many=True).data)

    @extend_schema(request=Credentials, responses={201: NewToken}, auth=[])
    def post(self, request: Request) -> Response:
        """Exchange a password for a token, to send as `Authorization: Bearer TOKEN`."""
        given = self.read(Credentials)
        user = authenticate(request, username=given["username"], password=given["password"])
        if user is None:
            raise exceptions.AuthenticationFailed("The user name or the password is wrong.")
        token, secret = create_token(user=user, name=given["name"])
        return Response({"id": token.pk, "token": secret}, 201)


class OneToken(Endpoint):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Revoke one of your tokens."""
        get_object_or_404(self.user.tokens, pk=pk).delete()
        return Response(status=204)
