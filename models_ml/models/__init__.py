from models_ml.models.plants import AnnotationSet, Box, CountingFrame
from models_ml.models.pots import FittedModel, FrozenModel, Proposal, ProposalSet
from models_ml.models.studio import Dataset, ModelVersion, Promotion, StudioJob, Validation
from models_ml.models.teaching import Lesson, PlantMark, PlantScore, Reading, Specimen, TaughtPhoto
from models_ml.models.tracking import Loss, Match

__all__ = [
    "AnnotationSet",
    "Box",
    "CountingFrame",
    "Dataset",
    "FittedModel",
    "FrozenModel",
    "Lesson",
    "Loss",
    "Match",
    "ModelVersion",
    "PlantMark",
    "PlantScore",
    "Promotion",
    "Proposal",
    "ProposalSet",
    "Reading",
    "Specimen",
    "StudioJob",
    "TaughtPhoto",
    "Validation",
]
