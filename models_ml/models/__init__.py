from models_ml.models.plants import AnnotationSet, Box
from models_ml.models.pots import FittedModel, FrozenModel, Proposal, ProposalSet
from models_ml.models.studio import Dataset, ModelVersion, Promotion, StudioJob, Validation

__all__ = [
    "AnnotationSet",
    "Box",
    "Dataset",
    "FittedModel",
    "FrozenModel",
    "ModelVersion",
    "Promotion",
    "Proposal",
    "ProposalSet",
    "StudioJob",
    "Validation",
]
