from hypothesis import given
from hypothesis import strategies as st

from tests.support import pair_of, trained
from tram_tui.debugger.timeline import Timeline
from tram_tui.learning.loop import Position


@given(st.integers(0, 1000), st.lists(st.integers(1, 60), min_size=1, max_size=6))
def test_each_learners_run_is_what_it_would_be_alone_at_any_speed(seed, strides):
    timeline, goal = Timeline(pair_of(world="tram", seed=seed)), Position(30)
    while not timeline.reached(goal):
        for stride in strides:
            timeline.advance(goal, stride)
            assert len({learner.step.episode for learner in timeline.learners}) == 1
    for learner in timeline.learners:
        alone = trained("tram", learner.recipe.algo, 30, seed=seed)
        assert learner.agent.q.tolist() == alone.agent.q.tolist()
        assert learner.step == alone.step


def test_the_first_home_waits():
    lengths = [trained("cliff", algo, 1).step.number for algo in ("sarsa", "q-learning")]
    assert lengths[0] != lengths[1]
    timeline = Timeline(pair_of())
    for step in range(1, max(lengths) + 1):
        timeline.advance(most_steps=1)
        assert [each.position for each in timeline.learners] == [(1, min(step, n)) for n in lengths]
    timeline.advance(most_steps=1)
    assert [each.position for each in timeline.learners] == [(2, 1), (2, 1)]


def test_learners_walk_alike_until_their_tables_differ():
    timeline = Timeline(pair_of(world="tram", epsilon=1))
    for _ in range(200):
        timeline.advance(most_steps=1)
        one, other = (learner.step for learner in timeline.learners)
        assert (one.pair, one.next_state) == (other.pair, other.next_state)


def test_a_snapshot_does_not_move_with_the_run():
    timeline = Timeline(pair_of())
    timeline.run_to(Position(2))
    snapshot = timeline.snapshot()
    table = snapshot.frames[0].agent.q.tolist()
    timeline.run_to(Position(5))
    assert snapshot.frames[0].agent.q.tolist() == table
    assert len(snapshot.histories[0].returns) == 2
