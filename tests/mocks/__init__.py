"""A scripted model server on loopback that speaks chat completions, Responses and Anthropic Messages.

with ModelServer(steps("ls", deliver(BEST))) as server:
    arena.run(task, "--model", "openai/mock", env=server.env)
"""

from tests.mocks.script import Asked, Call, Cut, Raw, Refuse, Say, steps
from tests.mocks.server import KEY, ModelServer

__all__ = ["KEY", "Asked", "Call", "Cut", "ModelServer", "Raw", "Refuse", "Say", "steps"]
