"""The reference command of a Python function: passes its two folders to the caller's process, and waits for it."""

import json
import os
import sys

if __name__ == "__main__":
    channel = int(sys.argv[1])
    os.write(channel, json.dumps(sys.argv[2:]).encode())
    failure = json.loads(os.read(channel, 1 << 16) or b'"the caller has gone"')
    sys.exit(failure)
