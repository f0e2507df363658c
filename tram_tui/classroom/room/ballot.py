"""One question, and the votes on it."""

from dataclasses import dataclass, field

from tram_tui.classroom.room.door import TEACHER
from tram_tui.classroom.room.messages import Poll, Question, Vote


@dataclass
class Ballot:
    number: int = 0
    question: Question | None = None
    votes: dict[str, int] = field(default_factory=dict)
    revealed: bool = False

    def cast(self, name: str, vote: Vote) -> bool:
        """Whether it counts. A student may think again, until the answer is out."""
        if not self.question or self.revealed or vote.number != self.number:
            return False
        if counts := vote.choice in range(len(self.question.choices)):
            self.votes[name] = vote.choice
        return counts

    def as_seen_by(self, name: str) -> Poll:
        question, vote = self.question, self.votes.get(name)
        if not question:
            return Poll(self.number)
        if name != TEACHER and not self.revealed:
            return Poll(self.number, Question(question.text, question.choices), vote)
        votes = list(self.votes.values())
        tally = [votes.count(choice) for choice in range(len(question.choices))]
        return Poll(self.number, question, vote, tally, self.revealed)
