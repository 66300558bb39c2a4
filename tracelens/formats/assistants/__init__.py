"""The logs of coding assistants: a session a file."""
