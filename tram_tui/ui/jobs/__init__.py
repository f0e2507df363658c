"""What each key asks of the player."""
