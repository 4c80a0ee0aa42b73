from trials.models.analysis import AnalysisChoice, AnalysisPlan
from trials.models.audit import AuditEntry
from trials.models.counters import Counter
from trials.models.exclusions import Exclusion
from trials.models.files import Asset
from trials.models.imports import SheetImport
from trials.models.invitations import Invitation
from trials.models.jobs import Job
from trials.models.people import ApiToken, Logo, Organisation, User
from trials.models.plan import Application, Component, Membership, Role, Treatment, Trial, Unit
from trials.models.protocols import Protocol
from trials.models.records import Attachment, Conditions, Deviation
from trials.models.schedule import Timing
from trials.models.scores import Assessment, RatingPhoto, Score, Variable
from trials.models.signing import Amendment, Signature, SignedFile, Version

__all__ = [
    "Amendment",
    "AnalysisChoice",
    "AnalysisPlan",
    "ApiToken",
    "Application",
    "Assessment",
    "Asset",
    "Attachment",
    "AuditEntry",
    "Component",
    "Conditions",
    "Counter",
    "Deviation",
    "Exclusion",
    "Invitation",
    "Job",
    "Logo",
    "Membership",
    "Organisation",
    "Protocol",
    "RatingPhoto",
    "Role",
    "Score",
    "SheetImport",
    "Signature",
    "SignedFile",
    "Timing",
    "Treatment",
    "Trial",
    "Unit",
    "User",
    "Variable",
    "Version",
]
