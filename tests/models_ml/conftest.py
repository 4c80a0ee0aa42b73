import pytest

from trials.selectors.scores import results_of


@pytest.fixture
def values(people, trial):
    return lambda: {
        assessment.variable.name: results_of(people.viewer, assessment).values
        for assessment in trial.assessments.all()
    }
