"""The planner's compile command for Triton; see forks.py. It lives as long as the worker that answers for it."""

import os
import socket
import sys

if __name__ == "__main__":
    lifeline, workers_end = os.pipe()
    socket.send_fds(socket.socket(fileno=int(sys.argv[1])), [str(os.getpgrp()).encode()], [0, workers_end])
    os.close(workers_end)
    os.read(lifeline, 1)
    sys.exit(1)
