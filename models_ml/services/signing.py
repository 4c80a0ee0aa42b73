"""Sign a trial. It is here because the checklist and the report reach into every layer."""

from django.core.exceptions import PermissionDenied

from models_ml.selectors.checklist import checklist, gaps_in
from models_ml.selectors.exports import version_files
from trials.access import require
from trials.errors import ConflictError, InputError
from trials.models import AuditEntry, Signature, SignedFile, Trial, User, Version
from trials.selectors.audit import first_broken_entry
from trials.selectors.people import team
from trials.selectors.signing import RIGHT_TO_SIGN, signed_version
from trials.services.changes import changing, saved
from trials.services.files import store
from trials.services.passwords import require_password


def sign(
    *, user: User, trial: Trial, meaning: str, shown: str, password: str, remark: str = ""
) -> Signature:
    """`shown` is the head of the audit trail when the signer began to read the trial."""
    _require_right(user, trial, meaning)
    require_password(user, password)
    return add_signature(user=user, trial=trial, meaning=meaning, shown=shown, remark=remark)


def add_signature(
    *, user: User, trial: Trial, meaning: str, shown: str, remark: str = ""
) -> Signature:
    """For a signer who has proved who they are. A signature has all its files, or is not made."""
    _require_right(user, trial, meaning)
    with changing(trial.pk, by=user):
        trial.refresh_from_db()
        version = signed_version(trial)
        if version and version.signatures.filter(signer=user, meaning=meaning).exists():
            raise ConflictError(f"You have already signed {version} with this meaning.")
        head = trial.audit.latest("number")
        if head.hash != shown:
            raise ConflictError(
                "The trial has changed since it was shown to you, so nothing was signed. "
                "Look at it again."
            )
        if broken := first_broken_entry(trial):
            raise InputError(
                f"The audit trail is broken at entry {broken}, so it cannot be signed."
            )
        if version is None and meaning != Signature.Meaning.RESPONSIBILITY:
            raise ConflictError("A manager signs first, which locks the scores.")
        if version and remark:
            raise InputError("Only a version's first signature takes a remark.")
        signature = Signature.objects.create(
            trial=trial,
            version=version or _new_version(user, trial, head, remark),
            signer=user,
            name=str(user),
            meaning=meaning,
            statement=Signature.STATEMENTS[meaning],
            audit_number=head.number,
            audit_head=head.hash,
        )
        for name, data in version_files(user, signature.version).items():
            asset = store(trial, data)
            SignedFile.objects.create(trial=trial, signature=signature, name=name, asset=asset)
    return signature


def _require_right(user: User, trial: Trial, meaning: str) -> None:
    if not require(user, trial, RIGHT_TO_SIGN[meaning]).see_treatments:
        raise PermissionDenied("You are blind to the treatments, so you have not seen the trial.")


def _new_version(user: User, trial: Trial, head: AuditEntry, remark: str) -> Version:
    gaps = gaps_in(checklist(user, trial))
    if blocking := [gap.text for gap in gaps if gap.blocks]:
        raise InputError(blocking[0])
    if gaps and not remark.strip():
        raise InputError("The checklist has gaps. Mend them, or say in a remark why they stay.")
    return saved(
        Version(
            trial=trial,
            number=trial.versions.count() + 1,
            audit_number=head.number,
            audit_head=head.hash,
            scores=trial.scores.count(),
            gaps=[gap.text for gap in gaps],
            remark=remark,
            organisation=trial.organisation.name,
            team=[{"name": str(person), "roles": roles} for person, roles in team(trial).items()],
        )
    )
