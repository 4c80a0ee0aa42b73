"""Pictures that are made for the editor when it asks."""

from django.http import HttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request

from frontend.api.base import FileEndpoint, kept
from frontend.api.media import JPEG
from frontend.api.plants import Version
from imaging.models import Capture
from models_ml.selectors.photo_views import damage_seen, full_size


class FullSize(FileEndpoint):
    @extend_schema(responses=JPEG)
    def get(self, request: Request, pk: int) -> HttpResponse:
        """An upright JPEG at the original's resolution, without its tags."""
        picture = full_size(self.user, self.find(Capture))
        return kept(HttpResponse(picture, content_type="image/jpeg"))


class DamageSeen(FileEndpoint):
    @extend_schema(parameters=[OpenApiParameter("version", int)], responses=JPEG)
    def get(self, request: Request, pk: int) -> HttpResponse:
        """The photo with each crop plant's own leaves outlined, and their damage tinted."""
        given = Version().run_validation(request.query_params)
        picture = damage_seen(self.user, self.find(Capture), **given)
        return HttpResponse(picture, content_type="image/jpeg")
