"""What the seats share: the roster, the run on show, the question. It runs in the server."""
