"""Small random MDPs, for property tests."""

from hypothesis import strategies as st

from tests.support import tiny_world


@st.composite
def random_worlds(draw, *, most_states=4, most_actions=3, rewards=(-3, 3), always_end=False):
    """Loops, traps and unreachable states all occur. With `always_end`, any action can end."""
    states = [f"s{number}" for number in range(draw(st.integers(1, most_states)))]
    outcome = st.tuples(
        st.sampled_from([*states, "end"]), st.integers(1, 3), st.just(0) | st.integers(*rewards)
    )
    rows = []
    for state in states:
        for action in range(draw(st.integers(1, most_actions))):
            outcomes = draw(st.lists(outcome, min_size=1, max_size=3))
            if always_end:
                outcomes.append(("end", *draw(outcome)[1:]))
            total = sum(weight for _, weight, _ in outcomes)
            rows += [(state, f"a{action}", to, weight / total, pay) for to, weight, pay in outcomes]
    return tiny_world(*rows)
