"""The world editor."""

from tests.ui.driver import using
from tram_tui.worlds.catalog import load_world


async def test_blocking_the_route_keeps_the_tables_and_the_overlay_follows_a_rewind():
    async with using(size=(160, 48)) as user:
        await user.press("f", "n", "G", "down", "down", *["right"] * 5, "w", "enter")
        await user.wait_for("The learners keep what they know")
        assert "Cliff (edited) · episode 102 · step 0" in user.status and "▓" in user.text
        await user.press(*"oooo")
        assert "-15.00*" in user.text
        await user.press("b", "E")
        assert "Cliff · episode 101" in user.status and "▓" not in user.text
        assert "-13.00*" in user.text


async def test_an_invalid_world_is_explained_and_undo_and_leaving_lose_nothing():
    async with using() as user:
        await user.press("G", *["down"] * 3, "f", "enter")
        assert "There is no start" in user.text
        await user.press("escape", "G", "enter")
        assert "There is no start" in user.text
        await user.press("u", "enter")
        await user.wait_for("Cliff (edited) · episode 1")


async def test_the_mouse_paints_and_the_result_saves_as_a_world_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with using(world="tram") as user:
        await user.press(
            "G", "h", "shift+right", "r", *"-2", "down", "9", *["down"] * 3, *"0.1", "enter"
        )
        assert "5×9" in user.text
        await user.pilot.click(offset=(40, 10))
        await user.press("ctrl+s", "enter")
        await user.wait_for("Saved")
    world = load_world("world.toml")
    assert world.layout.rows == ("H......G.", ".........", "....H....", ".........", "S........")
    assert (set(world.model.reward), world.parameters) == ({-2, 9, -100}, {"slip": 0.1})
