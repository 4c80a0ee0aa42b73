import datetime as dt
import json

from hypothesis import example, given
from hypothesis import strategies as st
from rest_framework.renderers import JSONRenderer

from frontend.api.rendering import QuickJson

LEAVES = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.text(), st.uuids(), st.dates()),
    st.floats(allow_nan=False, allow_infinity=False),
    st.datetimes(timezones=st.just(dt.UTC)),
)
ANSWERS = st.recursive(
    LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8
)


@given(ANSWERS)
@example({7: (10**30, {1})})
@example({7: (1, {1})})
def test_an_answer_says_what_the_frameworks_own_would(answer):
    assert json.loads(QuickJson().render([answer])) == json.loads(JSONRenderer().render([answer]))
