"""Runs a command and prints its peak memory in MB. Usage: peak.py COMMAND...

It is a program of its own because a child's peak starts at its parent's size.
"""

import resource
import subprocess
import sys

subprocess.run(sys.argv[1:], check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak * (1 if sys.platform == "darwin" else 1024) / 1e6)
