"""The addresses of plants followed between dates."""

from django.urls import path

from frontend.api import tracking
from frontend.views import tracking as pages

PAGES = [
    path("photo-sets/<int:pk>/tracking/", pages.day_page, name="tracking"),
    path("photos/<int:pk>/losses/", pages.losses_page, name="losses"),
    path("photos/<int:pk>/history/", pages.history_page, name="plant-history"),
]
ENDPOINTS = (
    ("photo-sets/<int:pk>/tracking", tracking.DayTracking, "tracking"),
    ("photos/<int:pk>/losses", tracking.PhotoLosses, "losses"),
    ("photos/<int:pk>/history", tracking.PlantHistories, "plant-history"),
)
