"""What the scripted models share. Each reads its job as JSON on stdin, runs a real client, and prints what happened.

It must run in a network namespace of its own, so that the client can reach nothing but this process.
"""

import fcntl
import json
import socket
import struct
import subprocess
import sys
import threading
from http.server import ThreadingHTTPServer

SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def serve(model):
    """Gives its address."""
    if len(socket.if_nameindex()) != 1:
        sys.exit("refusing to start the client: this network namespace has more than loopback")
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    server = ThreadingHTTPServer(("127.0.0.1", 0), model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def report(command, env, requests):
    done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)
    json.dump(
        {"status": done.returncode, "stdout": done.stdout, "stderr": done.stderr, "requests": requests}, sys.stdout
    )
