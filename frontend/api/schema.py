"""The OpenAPI schema."""

from functools import cache
from typing import Any

from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.views import SpectacularJSONAPIView


@cache
def _schema() -> Any:
    """It depends on the code alone, and takes a second to work out."""
    return SchemaGenerator().get_schema(public=True)


class Kept(SchemaGenerator):
    def get_schema(self, request: Any = None, public: bool = False) -> Any:
        return _schema()


class Schema(SpectacularJSONAPIView):
    generator_class = Kept
