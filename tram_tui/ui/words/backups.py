"""A full Bellman backup, written out."""

from tram_tui.compilable import Floats
from tram_tui.ui.words.numbers import bracketed, counted, fixed, short
from tram_tui.worlds.world import World

_MOST_TERMS = 8


def backup_forms(world: World, pair: int, v: Floats, gamma: float, decimals: int) -> list[str]:
    """Σ p·(r + γ·V(s′)) in numbers, longest form first."""
    model = world.model_view
    outcomes = range(model.first_outcome[pair], model.first_outcome[pair + 1])
    discount = "" if gamma == 1 else f"{short(gamma)}·"
    spelled, summed = [], []
    for outcome in outcomes[:_MOST_TERMS]:
        later = 0.0 if model.ends[outcome] else v.item(model.next_state[outcome])
        reward, chance = model.reward[outcome], f"{model.probability[outcome]:.3g}"
        inner = f"{short(reward)} + {discount}{bracketed(fixed(later, decimals))}"
        spelled.append(inner if len(outcomes) == 1 else f"{chance}·({inner})")
        summed.append(f"{chance}·{bracketed(fixed(reward + gamma * later, decimals - 1))}")
    whole = [f"= {' + '.join(terms)}" for terms in (spelled, summed) if len(terms) == len(outcomes)]
    return [*whole, f"= {summed[0]} + … ({counted(len(outcomes), 'outcome')})"]
