"""A trial's signed versions."""

from django.db.models import Q, QuerySet

from trials.access import RIGHTS, rights_of
from trials.models import AuditEntry, Signature, Trial, User, Version

RIGHT_TO_SIGN = {"responsibility": "manage", "review": "review"}


def versions_of(trial: Trial) -> QuerySet[Version]:
    """Each with its signatures and their files. One that was reopened has an `amendment`."""
    return trial.versions.select_related("amendment").prefetch_related("signatures__files__asset")


def signed_version(trial: Trial) -> Version | None:
    """The version that locks the trial. None for a draft, also one under amendment."""
    return trial.versions.filter(amendment=None).first()


def latest_signature(trial: Trial) -> Signature | None:
    """The one whose files are the trial's exports. None for a draft."""
    return trial.signatures.filter(version__amendment=None).select_related("version").last()


def closing_entry(signature: Signature) -> AuditEntry:
    """The entry that records the signature. Its files carry the trail up to here."""
    return signature.trial.audit.filter(
        number__gt=signature.audit_number, table_name=Signature._meta.db_table
    ).earliest("number")


def signed_trials() -> QuerySet[Version, int]:
    """The ids of the locked trials, for a filter."""
    return Version.objects.filter(amendment=None).values_list("trial", flat=True)


def awaiting_approval(user: User) -> QuerySet[Version]:
    """The signed versions that the user reviews, and neither they nor a reviewer has signed."""
    reviewed = user.memberships.filter(role__in=RIGHTS["review"]).values("trial")
    settled = Signature.objects.filter(Q(signer=user) | Q(meaning=Signature.Meaning.REVIEW))
    versions = Version.objects.filter(amendment=None, trial__in=reviewed)
    return versions.exclude(pk__in=settled.values("version"))


def meanings_open_to(user: User, trial: Trial) -> list[str]:
    """Those with which the user can sign now. A manager signs first, and each meaning once."""
    rights, version = rights_of(user, trial), signed_version(trial)
    if version is None:
        return [Signature.Meaning.RESPONSIBILITY.value] if rights.manage else []
    used = set(version.signatures.filter(signer=user).values_list("meaning", flat=True))
    mine = [meaning for meaning, right in RIGHT_TO_SIGN.items() if getattr(rights, right)]
    return [meaning for meaning in mine if meaning not in used]
