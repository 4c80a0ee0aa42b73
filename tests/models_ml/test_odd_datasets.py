"""Datasets that a fuzzer made."""

import json

import pytest

from models_ml.datasets import description
from trials.errors import InputError


@pytest.mark.parametrize("about", [{"licence": "CC\0"}, {"limits": {"\ud800": []}}])
def test_a_description_that_no_card_could_store_is_refused_before_training(tmp_path, about):
    (tmp_path / "about.json").write_text(json.dumps(about))
    with pytest.raises(InputError, match="may hold a licence"):
        description(tmp_path)
