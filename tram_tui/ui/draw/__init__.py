"""Pictures: pure functions from a scene to a canvas, with no Textual in them."""
