"""How the OpenAPI schema describes an answer that is a file."""

from drf_spectacular.types import OpenApiTypes


def a_file(media_type: str) -> dict[tuple[int, str], OpenApiTypes]:
    return {(200, media_type): OpenApiTypes.BINARY}


ANY_FILE = a_file("application/octet-stream")
ANY_IMAGE = a_file("image/*")
JPEG = a_file("image/jpeg")
PDF = a_file("application/pdf")
ZIP = a_file("application/zip")
