"""Django's settings. `phytoscore.running.installation` sets the variables that have no default."""

import os
from pathlib import Path
from typing import Any

import dj_database_url

from phytoscore import environment

DATA = Path(os.environ.get("PHYTOSCORE_DATA", "data"))
SCRATCH = DATA / "scratch"
SECRET_KEY = os.environ.get("PHYTOSCORE_SECRET_KEY", "")
DATABASE_URL = os.environ.get("DATABASE_URL", "postgresql:///phytoscore")
BROKER_URL = os.environ.get("PHYTOSCORE_BROKER_URL", "")
PUBLIC_URL = environment.public_url()
PROXIES = environment.proxies()
HTTPS_HOSTS = os.environ.get("PHYTOSCORE_HTTPS_HOSTS", "").split()
if PUBLIC_URL.startswith("https:"):
    HTTPS_HOSTS.append(environment.host_of(PUBLIC_URL))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]

DEBUG = False
ALLOWED_HOSTS = ["127.0.0.1", "localhost", *HTTPS_HOSTS]
ROOT_URLCONF = "phytoscore.urls"
INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "pgtrigger",
    "rest_framework",
    "drf_spectacular",
    "trials",
    "imaging",
    "models_ml",
    "frontend",
    "phytoscore",
]
MIDDLEWARE = [
    "frontend.proxies.behind_proxy",
    "django.middleware.security.SecurityMiddleware",
    "frontend.middleware.guards",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "frontend.middleware.shared_browser",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

DATABASES = {
    "default": dj_database_url.parse(DATABASE_URL, conn_max_age=600, conn_health_checks=True)
}
DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

_files: dict[str, Any] = {
    "BACKEND": "trials.storage.DurableFolder",
    "OPTIONS": {"location": DATA / "files", "allow_overwrite": True},
}
if _bucket := os.environ.get("PHYTOSCORE_S3_BUCKET"):
    _files = {"BACKEND": "trials.bucket.Bucket", "OPTIONS": {"bucket_name": _bucket}}
STORAGES = {
    "default": _files,
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0
DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 2**20
DATA_UPLOAD_MAX_NUMBER_FILES = 1

AUTH_USER_MODEL = "trials.User"
AUTHENTICATION_BACKENDS = ["trials.sign_in.LimitedBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
# Of the link that `serve` prints, which can end up in a log.
PASSWORD_RESET_TIMEOUT = 3600
# Cookies ignore ports, so Django's default names would clash with other programs on this host.
SESSION_COOKIE_NAME = "phytoscore_session"
CSRF_COOKIE_NAME = "phytoscore_csrf"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = bool(HTTPS_HOSTS)
SECURE_REDIRECT_EXEMPT = ["^healthz$"]
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if HTTPS_HOSTS else None
# With no proxy, phones come back to a plain-HTTP page of this host for a renewed certificate.
SECURE_HSTS_SECONDS = (365 * 24 * 3600 if PROXIES else 60) if HTTPS_HOSTS else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = bool(HTTPS_HOSTS)

_mail = environment.mail_server()
EMAIL_BACKEND = f"django.core.mail.backends.{'smtp' if _mail.host else 'dummy'}.EmailBackend"
EMAIL_HOST, EMAIL_PORT = _mail.host, _mail.port
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = _mail.user, _mail.password
EMAIL_USE_TLS, EMAIL_USE_SSL = _mail.scheme == "smtp", _mail.scheme == "smtps"
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = (
    os.environ.get("PHYTOSCORE_EMAIL_FROM")
    or f"Phytoscore <phytoscore@{environment.host_of(PUBLIC_URL) or 'localhost'}>"
)

TIME_ZONE = "UTC"
USE_I18N = False
LANGUAGE_CODE = "en-gb"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "frontend.api.auth.BearerToken",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_THROTTLE_CLASSES": ["frontend.api.throttle.RequestLimit"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "frontend.api.base.error_response",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Phytoscore",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "ENUM_NAME_OVERRIDES": {
        "DeviationKindEnum": "trials.models.records.Deviation.Kind",
        "LossDecisionEnum": "models_ml.models.tracking.Loss.Decision",
        "MethodEnum": "trials.models.scores.Assessment.Method",
        "NetworkEnum": "models_ml.models.studio.Network",
        "PhotoKindEnum": "imaging.models.photos.PhotoSet.Kind",
        "RatedMethodEnum": ["visual", "measured"],
        "VariableKindEnum": ["number", "category", "date", "text"],
    },
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "filters": {"outages": {"()": "phytoscore.logs.BriefOutages"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": "plain", "filters": ["outages"]}
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}},
}
