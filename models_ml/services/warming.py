"""Load the models before a photo needs them."""

import datetime as dt

from django.db.models.functions import Now

from models_ml.plants import Plant
from models_ml.selectors.photos import SCORE_JOB
from models_ml.services.studying import study
from models_ml.studio.in_use import scorer_for
from trials.models import Job

BLANK_PX = 256


def load_recent_models(within: dt.timedelta) -> None:
    """Those that scored the last photos, if any were scored in that time."""
    if job := Job.objects.filter(kind=SCORE_JOB, heartbeat__gt=Now() - within).last():
        import numpy as np

        from imaging.cameras.photos import decode_photo, encode_jpeg

        # The libraries put off much of their loading until the first picture.
        blank = decode_photo(encode_jpeg(np.zeros((BLANK_PX, BLANK_PX, 3), np.uint8)), "blank")
        crop = job.parameters["crop"]
        scorer_for(job.trial, crop).find(blank, crop)
        study(scorer_for(job.trial), blank, [Plant((0, 0, BLANK_PX, BLANK_PX), crop, 1.0)])
