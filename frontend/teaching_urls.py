"""The addresses of single plants, and of what is taught from them."""

from django.urls import path

from frontend.api import specimens, teaching
from frontend.views import teaching as pages

PAGES = [
    path("trials/<int:pk>/gallery/", pages.gallery_page, name="gallery"),
    path("trials/<int:pk>/crop-or-weed/", pages.marks_page, name="plant-marks"),
    path("trials/<int:pk>/teaching/", pages.teaching_page, name="teaching"),
    path("lessons/<int:pk>/", pages.lesson_page, name="lesson"),
]
ENDPOINTS = (
    ("trials/<int:pk>/gallery", specimens.Gallery, "gallery"),
    ("trials/<int:pk>/plant-scores", specimens.PlantScores, "plant-scores"),
    ("trials/<int:pk>/plants-to-mark", specimens.PlantsToMark, "plants-to-mark"),
    ("plants/<int:pk>/pictures/<size>", specimens.SpecimenPicture, "specimen-picture"),
    ("plants/<int:pk>/score", specimens.SpecimenScore, "specimen-score"),
    ("plants/<int:pk>/mark", specimens.SpecimenMark, "specimen-mark"),
    ("trials/<int:pk>/teaching", teaching.Teaching, "teaching"),
    ("trials/<int:pk>/lessons", teaching.Lessons, "lessons"),
    ("lessons/<int:pk>", teaching.OneLesson, "lesson"),
    ("lessons/<int:pk>/applied", teaching.AppliedLesson, "applied-lesson"),
)
