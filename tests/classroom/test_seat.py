"""Seats and a room in one process, joined by socket pairs in place of a server."""

import asyncio
import socket
from contextlib import asynccontextmanager
from functools import partial

import pytest

from tests.classroom.test_room import FakeDoor
from tests.ui.driver import User
from tram_tui.classroom.room import keeper
from tram_tui.classroom.room.room import Room
from tram_tui.classroom.seat.app import CRASHED
from tram_tui.classroom.seat.main import seat_app
from tram_tui.classroom.seat.ticket import Syllabus, Ticket
from tram_tui.debugger.saved.files import open_run


class Sitter(User):
    async def settle(self):
        await self.pilot.pause(0.001)
        await until(lambda: self.trainer.idle)

    async def wait_for(self, text):
        try:
            await until(lambda: text in self.prose)
        except TimeoutError:
            pytest.fail(f"{text!r} is not in\n{self.text}")

    @property
    def setup(self):
        return self.trainer.report.snapshot.setup


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.005)


class School:
    def __init__(self, folder):
        self.folder, self.door = folder, FakeDoor(folder)
        self.room = Room(self.door, folder)

    @asynccontextmanager
    async def seat(self, name, code="", syllabus=None, size=(80, 24)):
        ours, theirs = socket.socketpair()
        reader, writer = await asyncio.open_connection(sock=ours)
        path = str(self.folder / f"{name}.json")
        app = seat_app(Ticket(name, name == "teacher", path, code, syllabus or Syllabus()), theirs)

        async def relay():
            while header := await reader.read(4):
                self.room.receive(name, await reader.readexactly(int.from_bytes(header)))

        self.door.students.add(name)
        self.room.join(name, lambda payload: writer.write(len(payload).to_bytes(4) + payload))
        relaying = asyncio.create_task(relay())
        try:
            async with app.run_test(size=size) as pilot:
                user = Sitter(pilot)
                await user.settle()
                yield user
        finally:
            app.save()
            relaying.cancel()
            self.room.leave(name)
            writer.close()


@pytest.fixture
def school(tmp_path):
    school = School(tmp_path)
    yield school
    school.room.close()


async def test_work_is_saved_as_it_changes_and_is_there_next_time(school, monkeypatch):
    monkeypatch.setattr(keeper, "DELAY_SECONDS", 0.01)
    path = school.folder / "ada.json"
    path.write_text("damaged")
    async with school.seat("ada", code="plum-42") as ada:
        await ada.wait_for("Your personal code is plum-42")
        await ada.press("enter")
        await ada.wait_for("would not open")
        assert not path.exists()
        await ada.press("n", "n", "n")
        await until(lambda: path.exists() and open_run(path).position == (1, 3))
        await ada.press("f")
        table = ada.frames[0].agent.q.tolist()
    assert (school.folder / "ada.json.unopened-1").read_text() == "damaged"
    assert path.stat().st_mode & 0o777 == 0o600
    async with school.seat("ada") as ada:
        assert ada.frames[0].agent.q.tolist() == table


async def test_followers_mirror_the_teacher_and_then_choose_whose_run_to_keep(school):
    async with school.seat("teacher") as teacher, school.seat("ada") as ada:
        await ada.press("n", "s")
        await teacher.press("F", "f", "n", "n")
        async with school.seat("late") as late:
            await teacher.press("b", "a", "n", "i")
            for student in (ada, late):
                await student.wait_for("Following the teacher")
                await until(lambda student=student: student.lines[:-1] == teacher.lines[:-1])
            await teacher.wait_for("2 following")
            await teacher.press("F")
            for student, key in ((ada, "escape"), (late, "enter")):
                await student.wait_for("Carry on from the teacher's run?")
                await student.press(key)
            await late.wait_for("now yours")
            assert late.frames[0].agent.q.tolist() == teacher.frames[0].agent.q.tolist()
            assert "episode 1 · step 1" in ada.status


async def test_the_teacher_sees_the_class_and_looks_at_a_run_that_is_here_or_away(school):
    async with school.seat("teacher") as teacher:
        async with school.seat("李明") as ming:
            await ming.press("f")
            await teacher.press("C")
            await teacher.wait_for("1 seed")
            await teacher.press("enter")
            await teacher.wait_for("李明's run")
            await ming.wait_for("teacher is looking")
            await ming.press("n")
            await teacher.wait_for("episode 101 · step 1")
            await teacher.press("escape")
        await teacher.wait_for("away")
        await teacher.press("enter")
        await teacher.wait_for("as saved")
        assert "episode 101 · step 1" in teacher.status
        await teacher.press("escape", "k", "enter")
        await teacher.wait_for("new-code")
        await teacher.press("enter", "x", "enter")
        await teacher.wait_for("Nobody has joined")


async def test_the_teacher_sends_things_pauses_everyone_and_asks(school):
    async with school.seat("teacher") as teacher, school.seat("ada") as ada:
        seed = ada.setup.settings[0].seed
        assert seed != teacher.setup.settings[0].seed
        await ada.press("space")
        await teacher.press("w", "down", "enter", "a", "C", "p")
        await ada.wait_for("paused everyone")
        assert "paused" in ada.status
        await teacher.press("s", "enter")
        await ada.wait_for("The teacher sent Tram")
        assert ada.setup.names == teacher.setup.names
        assert ada.setup.settings[0].seed == seed

        await teacher.press("s", "down", "enter")
        await until(lambda: ada.trainer.card)
        question = ada.trainer.card.lesson.questions[0]
        await teacher.press("Q", "down", "enter")
        await ada.wait_for("Press a number.")
        await ada.press(str(question.answer + 1))
        await teacher.wait_for("1 of 1 answered")
        assert "✓" not in ada.text
        await teacher.press("enter")
        await ada.wait_for("Right.")
        await teacher.press("enter")
        await until(lambda: ada.app.screen is ada.trainer)


@pytest.mark.parametrize("name", ["teacher", "ada"])
async def test_no_seat_reaches_a_file_that_the_syllabus_does_not_name(school, name, monkeypatch):
    monkeypatch.chdir(school.folder)
    (school.folder / "Ours.txt").write_text("S . G")
    (school.folder / "z.txt").write_text("S G")
    (school.folder / "z.py").write_text("open('ran', 'w')")
    async with school.seat(name, syllabus=Syllabus(worlds=("Ours.txt",))) as user:
        for key, typed in (("w", "z.txt"), ("A", "z.py:A")):
            await user.press(key)
            user.app.focused.value = typed
            await user.press("enter")
            await user.wait_for("in this classroom: pick from the list")
            await user.press("escape")
        await user.press("ctrl+s", "ctrl+o", "R")
        assert user.app.screen is user.trainer
        await user.press("w", "o", "enter")
        await until(lambda: user.setup.world.name == "ours")
        titles = [each.title for each in user.app.get_system_commands(user.trainer)]
        assert not any("ctrl+" in title for title in titles)
    assert not (school.folder / "ran").exists()


async def test_a_crash_shows_no_traceback(school, capsys):
    with pytest.raises(ZeroDivisionError):
        async with school.seat("ada") as ada:
            ada.app.call_later(partial(divmod, 1, 0))
            await until(lambda: ada.app.return_code)
    assert " ".join(capsys.readouterr().err.split()) == CRASHED
