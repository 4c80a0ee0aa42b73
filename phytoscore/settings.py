"""Django's settings. `phytoscore.running.installation` sets the variables that have no default."""

import os
from pathlib import Path
from typing import Any

import dj_database_url

DATA = Path(os.environ.get("PHYTOSCORE_DATA", "data"))
SCRATCH = DATA / "scratch"
SECRET_KEY = os.environ.get("PHYTOSCORE_SECRET_KEY", "")
DATABASE_URL = os.environ.get("DATABASE_URL", "postgresql:///phytoscore")
BROKER_URL = os.environ.get("PHYTOSCORE_BROKER_URL", "")
HTTPS_HOSTS = os.environ.get("PHYTOSCORE_HTTPS_HOSTS", "").split()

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
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

_files: dict[str, Any] = {
    "BACKEND": "trials.storage.DurableFolder",
    "OPTIONS": {"location": DATA / "files", "allow_overwrite": True},
}
if _bucket := os.environ.get("PHYTOSCORE_S3_BUCKET"):
    # Without a size, a file that is read stays in memory however large it is.
    _options = {"bucket_name": _bucket, "max_memory_size": 16 * 2**20}
    _files = {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": _options}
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
# Cookies ignore ports, so Django's default names would clash with other programs on this host.
SESSION_COOKIE_NAME = "phytoscore_session"
CSRF_COOKIE_NAME = "phytoscore_csrf"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = bool(HTTPS_HOSTS)
# It counts wrong passwords, and the default of 300 entries would let a guesser push them out.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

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
    "DEFAULT_THROTTLE_CLASSES": ["rest_framework.throttling.UserRateThrottle"],
    "DEFAULT_THROTTLE_RATES": {"user": "6000/min"},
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
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}},
}
