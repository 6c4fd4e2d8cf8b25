"""Time and peak memory of a whole command."""

import subprocess
import sys

MMPOLYP = ["-m", "mmpolyp"]
# A child's peak memory starts from its parent's, so a small process stands between.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3)
"""


def measure(*arguments: object) -> dict[str, float]:
    printed = subprocess.check_output([sys.executable, "-c", MEASURE, *map(str, arguments)])
    seconds, megabytes = map(float, printed.split())
    return {"seconds": round(seconds, 2), "megabytes": round(megabytes)}
