"""Stands in for a command that the arena serves, such as `ask`: sends its arguments out, and prints the reply."""

import os
import socket
import sys

if __name__ == "__main__":
    folder, name = os.path.split(sys.argv[0])
    with socket.socket(socket.AF_UNIX) as arena:
        arena.connect(f"{folder}/arena.sock")
        arena.sendall(b"\0".join(map(os.fsencode, [name, os.getcwd(), *sys.argv[1:]])))
        arena.shutdown(socket.SHUT_WR)
        reply = arena.makefile("rb").read() or b"\1the arena did not answer\n"
    (sys.stderr if reply[0] else sys.stdout).buffer.write(reply[1:])
    sys.exit(reply[0])
