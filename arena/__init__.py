"""The write side: the command line, the runner, sessions, agents and the recorder."""
