"""Times an update's exchange of 1,024 chains of 784 units. cluster.py runs it under mpiexec."""

import timeit

import numpy as np

from rbmcli._system import mpi

if __name__ == "__main__":
    ranks, chains = mpi.join(), np.zeros((1024, 104), np.uint8)
    times = timeit.repeat(lambda: ranks.completed(chains, 0), number=1, repeat=2000)
    if ranks.leads:
        print(f"An exchange of {chains.nbytes / 1e3:.0f} kB takes {np.median(times) * 1e6:.0f} µs.")
