"""The trainer's screen, and the dialogs over it."""
