"""Stands in for a command that the arena serves, such as `ask`: sends its arguments out, and prints the reply."""

import os
import socket
import sys

if __name__ == "__main__":
    folder, name = os.path.split(sys.argv[0])
    request = b"\0".join(map(os.fsencode, [name, os.getcwd(), *sys.argv[1:]]))
    with socket.socket(socket.AF_UNIX) as arena, arena.makefile("rb") as incoming:
        arena.connect(f"{folder}/arena.sock")
        arena.sendall(len(request).to_bytes(4) + request)
        reply = incoming.read(int.from_bytes(incoming.read(4))) or b"\1the arena did not answer\n"
        try:
            with open(2 if reply[0] else 1, "wb", closefd=False) as output:
                output.write(reply[1:])
        except BrokenPipeError:  # A reader such as `head` has had all that it wants.
            pass
        try:
            arena.sendall(b".")  # A receipt. The arena hangs up once it has taken note.
            incoming.read()
        except OSError:
            pass
    sys.exit(reply[0])
