from hypothesis import given
from hypothesis import strategies as st

from gym_bandits.run.specs import format_spec, parse_spec

VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(-1e9, 1e9)
    | st.text("ab/.,= ", min_size=1),
    st.lists,
    max_leaves=4,
)


@given(st.dictionaries(st.sampled_from(["a", "b", "c"]), VALUES))
def test_specs_round_trip(parameters):
    assert parse_spec(format_spec("name", parameters)) == ("name", parameters)
