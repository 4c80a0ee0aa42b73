"""Trials with a record of every kind, at any size, for counting queries and timing addresses."""

import datetime as dt
import io
import random
from collections import defaultdict
from dataclasses import dataclass
from itertools import cycle, islice

from imaging.services.control import set_distance, set_target
from imaging.services.logo import set_logo
from imaging.services.photos import add_photo, add_photo_set
from imaging.services.rating_photos import add_rating_photo
from imaging.services.surveys import add_survey
from models_ml.models import AnnotationSet, Box, CountingFrame, Loss, Match
from models_ml.plants import Plant
from models_ml.services.datasets import upload_dataset
from models_ml.services.freezing import freeze_model
from models_ml.services.pot_review import accept_pots
from models_ml.services.review import accept_all
from models_ml.services.specimens import score_plant
from models_ml.services.validating import start_validating
from models_ml.services.versions import promote, upload_version, withdraw
from tests import lessons, pots, studios
from tests.frontend.test_plans import PROTOCOL
from tests.greenhouses import APPLIED, FIRST, LATER, Greenhouse
from tests.pictures import plain_jpeg
from tests.signatures import signed
from tests.surveys import upload
from tests.workbooks import shell
from trials.models import Job, Role
from trials.services import records
from trials.services.applications import add_application
from trials.services.assessments import add_assessment
from trials.services.changes import changing
from trials.services.exclusions import exclude_plot
from trials.services.invitations import invite
from trials.services.people import set_roles
from trials.services.planning import create_trial, update_trial
from trials.services.protocols import create_protocol
from trials.services.scores import Entry, record_scores
from trials.services.sheet_import import Answers, import_scores
from trials.services.treatments import set_treatments


def box(place):
    x, y = 10 * (place % 12), 10 * (place // 12)
    return x, y, x + 8, y + 8


@dataclass(frozen=True)
class Size:
    treatments: int
    blocks: int
    assessments: int
    """Those three are of the field trial."""
    photos: int
    """Of its plots, on each of two days."""
    plants: int
    """In each photo."""
    pot_blocks: int
    """Of four pots."""
    several: int
    """Of all else: surveys, days of pots, applications, deviations, exclusions and so on."""


class Furnishing:
    """`records` has them by the first word of their address, then by their name in the doors."""

    def __init__(self, people, size):
        self.people, self.size = people, size
        self.user, self.records = people.manager, defaultdict(dict)
        self.rng = random.Random(size.treatments)

    def furnish(self):
        for part in (self.field, self.paperwork, self.photos, self.teaching, self.studio):
            part()
        for part in (self.surveys, self.greenhouse, self.signed, self.planned):
            part()
        for trial in self.records["trials"].values():
            set_roles(user=self.user, trial=trial, username="manager", roles=Role.values)
        return self.records

    def trial(self, name, treatments, blocks):
        names = ["Untreated", *(f"Product {n}" for n in range(1, treatments))]
        plan = {"title": name, "crop": "BRSNW", "application_date": APPLIED, "seed": 1}
        trial = create_trial(user=self.user, treatments=names, blocks=blocks, **plan)
        set_roles(user=self.user, trial=trial, username="manager", roles=Role.values)
        set_roles(user=self.user, trial=trial, username="rater", roles=["rater"])
        self.records["trials"][name] = trial
        return {"user": self.user, "trial": trial}

    def rated(self, manage, day, variable="damage", rater=None):
        date = APPLIED + dt.timedelta(day)
        assessment = add_assessment(**manage, variable=variable, date=date)
        plots = manage["trial"].units.values_list("label", "treatment__number")
        entries = [Entry(label, 70 - n + self.rng.randrange(20)) for label, n in plots]
        return record_scores(user=rater or self.user, assessment=assessment, entries=entries)[0]

    def field(self):
        manage = self.manage = self.trial("field", self.size.treatments, self.size.blocks)
        self.labels = list(manage["trial"].units.values_list("label", flat=True))
        for n in range(self.size.assessments):
            score = self.rated(manage, 7 * (1 + n // 2), ("damage", "severity")[n % 2])
        self.records["scores"]["score"] = score
        empty = add_assessment(**manage, variable="count", date=LATER)
        self.records["assessments"] |= {"assessment": score.assessment, "empty": empty}

    def paperwork(self):
        manage, found = self.manage, self.records
        set_logo(user=self.user, name="logo.jpg", content=io.BytesIO(plain_jpeg()))
        records.record_conditions(**manage, soil_ph=6.5)
        for n in range(self.size.several):
            date, plot = LATER + dt.timedelta(n), self.labels[-1 - n]
            file = {"name": f"{n}.pdf", "content": io.BytesIO(bytes([n]))}
            photo = {"assessment": found["assessments"]["assessment"], "data": plain_jpeg(n)}
            for kind, record in {
                "applications": add_application(**manage, date=date),
                "deviations": records.add_deviation(**manage, date=date, description="Hail"),
                "attachments": records.add_attachment(**manage, **file)[0],
                "exclusions": exclude_plot(**manage, plot=plot, reason="Flooded"),
                "invitations": invite(**manage, roles=["rater"])[0],
                "rating-photos": add_rating_photo(user=self.user, plot=plot, **photo)[0],
                "protocols": create_protocol(user=self.user, **PROTOCOL),
            }.items():
                found[kind]["any"] = record

    def photos(self):
        """The first day is accepted, and the second waits for review."""
        trial, days = self.manage["trial"], []
        job = Job.objects.create(
            trial=trial,
            kind="score_photos",
            status="done",
            created_by=self.user,
            summary={"method": ["Drawn."]},
        )
        self.captures = []
        for day in (7, 14):
            days.append(add_photo_set(**self.manage, date=APPLIED + dt.timedelta(day)))
            for n, label in enumerate(self.labels[: self.size.photos]):
                photo = self.proposed(days[-1], label, plain_jpeg(10_000 * day + n), job)
                self.captures.append(photo)
        self.tracked(job)
        accept_all(user=self.user, photo_set=days[0])
        unscored, _ = add_photo(user=self.user, photo_set=days[1], name="x", data=plain_jpeg(999))
        empty = add_photo_set(**self.manage, date=APPLIED)
        self.records["photo-sets"] |= {"photo_set": days[1], "done": days[0], "empty_day": empty}
        self.records["photos"] |= {"unscored": unscored, "framed": photo}
        corners = [[0, 0], [119, 0], [119, 89], [0, 89]]
        CountingFrame.objects.create(trial=trial, capture=photo, corners=corners, added_in=1)
        self.records["assessments"]["digital"] = trial.assessments.filter(method="digital").first()
        self.records["jobs"]["job"] = job

    def proposed(self, day, label, jpeg, job):
        capture, _ = add_photo(user=self.user, photo_set=day, name=f"{label}.jpg", data=jpeg)
        with changing(day.trial_id, by=job):
            annotations = AnnotationSet.objects.create(
                trial=day.trial, capture=capture, job=job, crop="BRSNN", scores_damage=True
            )
            damages = islice(cycle(lessons.DAMAGES), self.size.plants - self.lost(capture))
            plants = (Plant(box(n), "BRSNN", 0.9, damage) for n, damage in enumerate(damages))
            Box.objects.bulk_create(Box.of(annotations, plant) for plant in plants)
            return lessons.studied(capture)

    def lost(self, capture):
        """Every fourth plot loses its last plant."""
        return capture.photo_set.daa == 14 and capture.unit.column % 4 == 1

    def tracked(self, job):
        same = {"homography": [[1, 0, 0], [0, 1, 0], [0, 0, 1]], "basis": "ground"}
        same["anchors"] = [[*box(n)[:2], 0, 0] for n in range(self.size.plants)]
        own, place = {"trial": job.trial}, box(self.size.plants - 1)
        for earlier, later in zip(self.captures, self.captures[self.size.photos :], strict=False):
            pair = {"earlier": earlier, "later": later}
            match = Match.objects.create(**own, **pair, job=job, alignment=same)
            if self.lost(later):
                loss = Loss.objects.create(**own, match=match, earlier_box=place, box=place)
                self.records["photos"]["photo"], self.records["losses"]["loss"] = later, loss

    def teaching(self):
        trial, some = self.manage["trial"], self.captures[: 2 + self.size.several]
        lessons.mark_some(self.user, some)
        plants = trial.specimens.filter(capture__in=some).exclude(damage=lessons.LOOK_ALIKE)
        for plant in plants:
            score_plant(user=self.user, specimen=plant, damage=plant.damage + 5)
        self.records["plants"]["plant"] = plant
        for subject in ("damage", "species"):
            lesson = lessons.taught(self.user, trial, subject, apply=False)
            self.records["lessons"][subject] = lesson
        trial.lessons.filter(subject="damage").update(applied=True)

    def studio(self):
        own = {"user": self.user, "trials": [self.manage["trial"].pk], "file_name": "Ours.zip"}
        for _ in range(self.size.several):
            labels = studios.scored_files() | {"images/0.jpg": plain_jpeg(self.rng.getrandbits(32))}
            dataset = studios.finished(upload_dataset(**own, file=studios.zip_of(labels))).dataset
        model = upload_version(**own, file=studios.zip_of(studios.model_files()))
        job = studios.finished(start_validating(user=self.user, dataset=dataset, versions=[model]))
        promotion = withdraw(user=self.user, promotion=promote(user=self.user, version=model))
        found = {"datasets": dataset, "models": model, "model-jobs": job, "promotions": promotion}
        for kind, record in (found | {"validations": dataset.validations.first()}).items():
            self.records[kind]["any"] = record

    def surveys(self):
        manage, found = self.trial("surveyed", 3, 2), self.records
        for n in range(self.size.several):
            survey = add_survey(**manage, date=FIRST + dt.timedelta(n))
            own = {"user": self.user, "survey": survey}
            found["survey-files"]["photo"] = upload(
                self.user, survey, "Secretox 1.jpg", plain_jpeg(n)
            )
            found["targets"]["target"] = set_target(**own, label="Secretox post", x=0, y=0)
            found["distances"]["distance"] = set_distance(**own, start="A", end="B", metres=1)
            among = pots.measured_survey(self.user, survey)
        later = pots.imported(self.user, add_survey(**manage, date=LATER))
        day = add_photo_set(**manage, date=LATER, kind="pots")
        for n, label in enumerate(pots.LABELS[: self.size.several]):
            pots.pot_photo(self.user, day, f"{label}.png", 20 + n)
        of_photos = pots.measured(self.user, day)
        found["surveys"] |= {"survey": survey, "empty": add_survey(**manage, date=APPLIED)}
        found["reconstructions"] |= {"result": among.reconstruction, "later": later}
        found["calibrations"]["calibration"] = among.calibration
        found["photo-sets"]["of_pots"] = day
        found["measurement-sets"] |= {"set": among, "set_of_photos": of_photos}
        found["measurements"]["pot"] = among.measurements.first()
        found["measurements"]["pot_in_photo"] = of_photos.measurements.first()
        found["jobs"] |= {"measuring": among.job, "calibrating": among.calibration.job}

    def greenhouse(self):
        """Its first day is reviewed. The last is measured, and waits for the frozen model."""
        house, found = Greenhouse(self.people, blocks=self.size.pot_blocks), self.records
        for n in range(self.size.several + 1):
            house.measure(date := FIRST + dt.timedelta(n))
            house.rate(date)
        fitted = house.fit().fitted_models.get()
        house.measure(LATER)
        first, last = house.gallery(FIRST), house.gallery(date)
        accept_pots(user=self.people.reviewer, proposal_set=first.proposal_set)
        found["trials"]["greenhouse"] = house.trial
        found["fits"]["fitted"] = fitted
        found["frozen-models"]["frozen"] = freeze_model(user=self.user, fitted=fitted, name="Ours")
        found["proposal-sets"]["proposal_set"] = last.proposal_set
        found["proposals"]["proposal"] = last.pots[0].proposal
        found["assessments"]["of_pots"] = house.gallery(FIRST).assessment
        found["measurement-sets"]["of_greenhouse"] = last.pots[0].measurement.measurement_set

    def planned(self):
        manage = self.trial("planned", self.size.treatments, 2)
        update_trial(
            **manage, plot_width_m=3, plot_length_m=10, spray_volume_l_ha=200, overage_percent=20
        )
        rates = range(1, self.size.treatments)
        sprayed = ({"products": [{"product": "P", "rate": n, "rate_unit": "l/ha"}]} for n in rates)
        set_treatments(**manage, treatments=[{"name": "Untreated", "is_control": True}, *sprayed])

    def signed(self):
        manage = self.trial("signed", 3, 2)
        for n in range(self.size.several):
            self.rated(manage, 1 + n, rater=self.people.rater)
        plots = list(manage["trial"].units.values_list("treatment__number", "label"))
        file = {"name": "ratings.xlsx", "data": shell(plots=plots), "answers": Answers()}
        import_scores(**manage, store=True, **file)
        self.records["imports"]["shell"] = manage["trial"].imports.get()
        self.records["signatures"]["signature"] = signed(**manage)
