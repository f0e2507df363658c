"""The SSH server: who gets in, and the process and terminal that each is given."""
