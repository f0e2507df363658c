"""What runs inside a seat: a trainer that listens to the room, and may touch no file."""
