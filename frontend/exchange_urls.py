"""The addresses that exchange plants with annotation programs."""

from django.urls import path

from frontend.api import exchange
from frontend.views.exchange import exchange_page

PAGES = [path("photo-sets/<int:pk>/annotations/", exchange_page, name="exchange")]
ENDPOINTS = (
    ("photo-sets/<int:pk>/annotations.zip", exchange.AnnotationExport, "annotation-export"),
    ("photo-sets/<int:pk>/annotations", exchange.AnnotationImport, "annotation-import"),
)
