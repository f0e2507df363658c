"""What the server tells a seat as it starts."""

from msgspec import Struct

from tram_tui.options import Value


class Course(Struct, frozen=True):
    """One of the opening run's learners: a built-in algorithm, and the settings chosen for it."""

    algo: str
    chosen: dict[str, Value] = {}


class Syllabus(Struct, frozen=True):
    """What `serve` was told to offer. Only `preload` reads the files that it names."""

    world: str = "cliff"
    parameters: dict[str, Value] = {}  # of the opening world
    learners: tuple[Course, Course] = (Course("sarsa"), Course("q-learning"))
    single: bool = False
    worlds: tuple[str, ...] = ()
    lessons: tuple[str, ...] = ()


class Ticket(Struct, frozen=True):
    name: str
    is_teacher: bool
    save_path: str
    personal_code: str = ""  # to show, on first joining
    syllabus: Syllabus = Syllabus()
