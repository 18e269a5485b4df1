"""Plays one session, and reads back what its agent saw."""

from replays.events import CommandFinished, Committed
from replays.log import open_log


def play(arena, task, command, *options):
    """The session's scores, and what the agent printed."""
    [session] = arena.run(task, "--agent-command", command, *options)["sessions"]
    return session, printed(arena)


def printed(arena):
    with open_log(arena.log) as log:
        return "".join(record.event.output.text() for record in log.records(CommandFinished))


def commits(arena):
    with open_log(arena.log) as log:
        return [(record.event.round, record.event.plan.text().strip()) for record in log.records(Committed)]


def search(*words):
    """A shell line that lists the sandbox's files with any of these words, spelt so that it does not find itself."""
    patterns = " ".join(f"-e '{word[0]}[{word[1]}]{word[2:]}'" for word in words)
    return f"grep -rlsa {patterns} /input /output /workspace /tmp /run /home /dev/shm /data_readonly /proc/*/cmdline"
