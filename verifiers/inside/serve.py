"""The jailed end of a `Worker`: calls the functions of one program, as the arena asks."""

import json
import os
import sys
from _pickle import load  # The `pickle` module would add a tenth to the cost of a judging.
from importlib import import_module

ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


def stage(files: dict[str, bytes]) -> bool:
    for path, content in files.items():
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(path, "wb") as file:
            file.write(content)
    return True


def serve(program: str) -> None:
    requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "w")  # noqa: SIM115
    # In a package, so that these modules cannot be taken for a task's own of the same name.
    package = sys.modules["_inside"] = type(sys)("_inside")
    package.__path__ = [os.path.dirname(__file__)]
    module = import_module(f"_inside.{program}")
    # Task code may print or read as it likes, without disturbing the conversation.
    void = os.open(os.devnull, os.O_RDWR)
    complaints = os.dup(2)
    for fd in 0, 1, 2:
        os.dup2(void, fd)
    os.environ.clear()
    os.environ.update(ENVIRONMENT)
    try:
        while requests.peek():
            operation, arguments = load(requests)
            result = (stage if operation == "stage" else getattr(module, operation))(**arguments)
            print(json.dumps(result), file=replies, flush=True)
    except Exception as error:
        os.write(complaints, f"{type(error).__name__}: {error}"[:2000].encode(errors="replace"))
    os._exit(0)


if __name__ == "__main__":
    serve(sys.argv[1])
