from django.core.files.storage import default_storage

from models_ml.services import datasets
from models_ml.services.removing import discard_job
from tests.studios import finished, scored_files, zip_of


def test_discarding_a_job_that_broke_down_deletes_its_upload(people, trial, monkeypatch):
    def break_down(*_):
        raise MemoryError

    monkeypatch.setattr(datasets, "_freeze", break_down)
    job = datasets.upload_dataset(user=people.manager, file=zip_of(scored_files()), file_name="a")
    assert finished(job).status == "failed"
    discard_job(user=people.manager, job=job)
    assert not default_storage.exists(job.parameters["upload"])
