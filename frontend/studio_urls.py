"""The addresses of datasets, training and model versions."""

from django.urls import path

from frontend.api import model_versions, studio
from frontend.views import studio as pages

PAGES = [
    path("models/", pages.overview, name="models"),
    path("models/upload/", pages.version_upload, name="upload-model"),
    path("models/<int:pk>/", pages.version_page, name="model-version"),
    path("datasets/new/", pages.new_dataset, name="new-dataset"),
    path("datasets/upload/", pages.dataset_upload, name="upload-dataset"),
    path("datasets/<int:pk>/", pages.dataset_page, name="dataset"),
    path("datasets/<int:pk>/train/", pages.training_form, name="train"),
    path("model-jobs/<int:pk>/", pages.job_page, name="model-job"),
]
ENDPOINTS = (
    ("datasets", studio.Datasets, "datasets"),
    ("datasets/upload", studio.UploadDataset, "upload-dataset"),
    ("datasets/<int:pk>", studio.OneDataset, "dataset"),
    ("datasets/<int:pk>/dataset.zip", studio.DatasetFile, "dataset-file"),
    ("datasets/<int:pk>/pictures/<int:number>", studio.DatasetPicture, "dataset-picture"),
    ("datasets/<int:pk>/train", studio.Train, "train"),
    ("datasets/<int:pk>/validations", model_versions.Validations, "validations"),
    ("validations/<int:pk>/pictures/<int:number>", model_versions.WorstCase, "worst-case"),
    ("training-presets", studio.Presets, "training-presets"),
    ("model-jobs", studio.ModelJobs, "model-jobs"),
    ("model-jobs/<int:pk>", studio.OneModelJob, "model-job"),
    ("model-jobs/<int:pk>/resume", studio.ResumeTraining, "resume-training"),
    ("model-jobs/<int:pk>/discard", studio.DiscardJob, "discard-job"),
    ("models", model_versions.ModelVersions, "models"),
    ("models/<int:pk>", model_versions.OneModelVersion, "model-version"),
    ("models/<int:pk>/model.zip", model_versions.ModelFile, "model-file"),
    ("models/<int:pk>/promotions", model_versions.Promotions, "promotions"),
    ("promotions/<int:pk>", model_versions.OnePromotion, "promotion"),
    ("trials/<int:pk>/models", model_versions.TrialModels, "trial-models"),
)
