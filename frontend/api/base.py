"""What all endpoints share: how a request is read, and how an error is told."""

import datetime as dt
import io
import json
import math
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import IO, Any, TypeVar, cast

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFilesSent
from django.core.files.storage import default_storage
from django.db.models import Func, Model, QuerySet, TextField, Value
from django.db.models.functions import Cast, Replace
from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from drf_spectacular.utils import extend_schema_field
from rest_framework import exceptions, parsers, serializers, views
from rest_framework.response import Response

from frontend.api.rendering import QuickJson
from trials.access import find
from trials.errors import ConflictError, InputError, LockedError, TooOftenError, check_json
from trials.models import Asset, Trial, User
from trials.sheets.dates import FAR_DATE, YEARS

M = TypeVar("M", bound=Model)
R = TypeVar("R", bound=HttpResponseBase)
STATUSES = {ConflictError: 409, LockedError: 423, TooOftenError: 429}
CONTENT_TYPES = {
    "zip": "application/zip",
    "pdf": "application/pdf",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


class JsonParser(parsers.JSONParser):
    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        check_json("The request", data := stream.read())
        try:
            return _storable(super().parse(io.BytesIO(data), media_type, parser_context))
        except RecursionError:
            raise exceptions.ParseError("The JSON is nested too deeply.") from None


def _storable(value: Any) -> Any:
    """JSON can spell numbers and characters that neither PostgreSQL nor an answer can hold."""
    try:
        written = json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except UnicodeEncodeError:
        raise exceptions.ParseError("The JSON holds half of a surrogate pair.") from None
    except ValueError:
        raise exceptions.ParseError("The JSON holds a number that is too large.") from None
    if rb"\u0000" in written.replace(rb"\\", b""):
        raise exceptions.ParseError("The JSON holds a NUL character.")
    return value


class Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        if isinstance(data, bool) or not math.isfinite(value := super().to_internal_value(data)):
            self.fail("invalid")
        return value


@extend_schema_field({"type": "array", "items": {"type": "number"}, "minItems": 2})
class PointField(serializers.Field[Any, Any, Any, Any]):
    def to_internal_value(self, data: Any) -> Any:
        return data


class Shape(serializers.Serializer[Any]):
    """A request's or a response's fields. A misspelt one is refused, not ignored."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict) and (unknown := data.keys() - self.fields.keys()):
            raise serializers.ValidationError({name: ["No such field."] for name in unknown})
        values = super().to_internal_value(data)
        for name, value in values.items():
            if isinstance(value, dt.date) and value.year not in YEARS:
                raise serializers.ValidationError({name: [FAR_DATE]})
        return values


def optional_number(help_text: str | None = None) -> Number:
    return Number(required=False, allow_null=True, help_text=help_text)


def text(max_length: int) -> serializers.CharField:
    return serializers.CharField(max_length=max_length, required=False, allow_blank=True)


def ring(help_text: str = "Corners, in the orthomosaic's coordinates.") -> serializers.ListField:
    """Points as x and y. They are checked where they are used, which is quicker."""
    return serializers.ListField(child=PointField(), help_text=help_text)


def flat(shape: type[serializers.Serializer[Any]], rows: QuerySet[Any]) -> list[dict[str, Any]]:
    """What `shape` would give for the rows, if its fields are all columns or annotations.

    It makes no model instances, and so is about ten times as quick for a long list.
    """
    columns = {name: _column(field) for name, field in shape().fields.items()}
    return list(map(dict, map(zip, repeat(tuple(columns)), rows.values_list(*columns.values()))))


def _column(field: Any) -> Any:
    """Ids and times come as the text that JSON needs. Connections are in UTC."""
    name = field.source.replace(".", "__")
    if isinstance(field, serializers.DateTimeField):
        iso = Value('YYYY-MM-DD"T"HH24:MI:SS.US"Z"')
        written = Func(name, iso, function="to_char", output_field=TextField())
        return Replace(written, Value(".000000"), output_field=TextField())
    return Cast(name, TextField()) if isinstance(field, serializers.UUIDField) else name


class Reason(Shape):
    reason = text(500)


def error_response(error: Exception, context: dict[str, Any]) -> Response | None:
    """Every error is `{"detail": "one line"}`."""
    if isinstance(error, InputError):
        return Response({"detail": str(error)}, STATUSES.get(type(error), 400))
    if isinstance(error, RequestDataTooBig):
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20
        return Response({"detail": f"The request is over the limit of {limit} MB."}, 413)
    if isinstance(error, TooManyFilesSent):
        return Response({"detail": "Send one photo in each request."}, 400)
    if isinstance(error, exceptions.ValidationError):
        return Response({"detail": next(_messages(error.detail, ""))}, 400)
    return views.exception_handler(error, context)


def _messages(detail: Any, where: str) -> Iterator[str]:
    if isinstance(detail, str):
        yield f"{where.lstrip('.')}: {detail}" if where else detail
        return
    for key, inner in detail.items() if isinstance(detail, dict) else enumerate(detail):
        unnamed = isinstance(inner, str) or key == "non_field_errors"
        step = "" if unnamed else f"[{key}]" if isinstance(key, int) else f".{key}"
        yield from _messages(inner, where + step)


class Endpoint(views.APIView):
    parser_classes: Sequence[Any] = [JsonParser]
    renderer_classes: Sequence[Any] = [QuickJson]

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def find(self, among: type[M] | QuerySet[M]) -> M:
        return find(self.user, among, self.kwargs["pk"])

    def read(self, shape: type[Shape], **options: Any) -> Any:
        given = shape(data=self.request.data, **options)
        given.is_valid(raise_exception=True)
        return given.validated_data


class FileEndpoint(Endpoint):
    def perform_content_negotiation(self, request: Any, force: bool = False) -> Any:
        """A client that accepts only the file's own type must not be refused."""
        return super().perform_content_negotiation(request, force=True)


def file_name(trial: Trial, name: str) -> str:
    return f"{slugify(trial.title, allow_unicode=True)[:60] or 'trial'}-{name}"


def attachment(content: bytes, name: str) -> HttpResponse:
    """A PDF, a workbook, a ZIP or CSV, by its name."""
    kind = CONTENT_TYPES.get(name.rpartition(".")[2].lower(), "text/csv; charset=utf-8")
    return attached(HttpResponse(content, content_type=kind), name)


def download(asset: Asset, name: str) -> FileResponse:
    """Streamed, and never shown by the browser, whatever it holds."""
    return FileResponse(stored_file(str(asset.file), name), as_attachment=True, filename=name)


def shown(asset: Asset, name: str) -> FileResponse:
    """A picture that the program made itself."""
    return kept(FileResponse(stored_file(str(asset.file), name), filename=name))


def stored_file(path: str, name: str) -> Any:
    try:
        return default_storage.open(path)
    except FileNotFoundError:
        raise exceptions.NotFound(f"{name} is lost from storage.") from None


def attached(response: R, name: str) -> R:
    response["Content-Disposition"] = str(content_disposition_header(True, name))
    return response


def kept(response: R) -> R:
    """Pages put the file's hash in the address, so a stored copy is never of another file."""
    response["Cache-Control"] = "private, max-age=86400"
    return response


class NoSuchEndpoint(Endpoint):
    schema = None

    def initial(self, request: Any, *args: Any, **kwargs: Any) -> None:
        raise exceptions.NotFound("There is no such endpoint. None ends with a slash.")
