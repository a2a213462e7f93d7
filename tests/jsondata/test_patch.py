import json
from copy import deepcopy

from hypothesis import given
from hypothesis import strategies as st

from harness.jsondata.patch import diff, patched
from harness.jsondata.values import json_equal

KEYS = st.sampled_from(["a", "b/c", "~1", "", "0"])
VALUES = st.recursive(
    st.sampled_from([None, True, False, 0, 1, 1.0, "a"]),
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(KEYS, inner),
)


@given(VALUES, VALUES)
def test_a_patch_makes_the_new_value_and_leaves_the_old(old, new):
    before = deepcopy(old)
    result = patched(old, json.loads(json.dumps(diff(old, new))))
    assert json_equal(result, new)
    assert repr(old) == repr(before)


def test_a_change_at_each_end_of_a_long_list_is_two_changes():
    old = [{"n": n} for n in range(1000)]
    assert diff(old, [*deepcopy(old[1:]), {"n": True}]) == [
        {"op": "add", "path": "/1000", "value": {"n": True}},
        {"op": "remove", "path": "/0"},
    ]
