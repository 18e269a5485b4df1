"""The write side: the command line, the runner, sessions, agents and the recorder."""

__version__ = "0.1.0"
