from pathlib import Path

import pytest

from rbmcli._system import resources

V2 = {"own": "0::/job/step\n", "job/cpu.max": "250000 100000\n", "job/step/cpu.max": "max 100000\n"}
V1 = {
    "own": "5:memory:/x\n4:cpu,cpuacct:/job\n",
    "cpu,cpuacct/job/cpu.cfs_quota_us": "500000\n",
    "cpu,cpuacct/job/cpu.cfs_period_us": "100000\n",
    "cpu,cpuacct/cpu.cfs_quota_us": "-1\n",
    "cpu,cpuacct/cpu.cfs_period_us": "100000\n",
}


@pytest.mark.parametrize(
    ("environment", "files", "threads"),
    [
        ({}, {}, 16),
        ({"SLURM_CPUS_PER_TASK": "4"}, {}, 4),
        ({"SLURM_CPUS_PER_TASK": "64"}, {}, 16),
        ({"SLURM_CPUS_PER_TASK": "4"}, V2, 3),
        ({}, V1, 5),
        ({"OMP_NUM_THREADS": "24,2", "SLURM_CPUS_PER_TASK": "4"}, V2, 24),
        ({"OMP_NUM_THREADS": "many"}, {}, 16),
    ],
)
def test_default_threads(monkeypatch, environment, files, threads):
    for name in ("OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK"):
        monkeypatch.setenv(name, environment.get(name, ""))
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    monkeypatch.setattr(resources, "_affinity", lambda: set(range(16)))
    monkeypatch.setattr(resources, "_CGROUP_ROOT", Path())
    monkeypatch.setattr(resources, "_OWN_CGROUPS", Path("own"))
    assert resources.default_threads() == threads


@pytest.mark.parametrize(("sharing", "threads"), [(3, 5), (40, 1)])
def test_ranks_divide_the_processors_that_they_share(monkeypatch, sharing, threads):
    for name in ("OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(resources, "_affinity", lambda: set(range(16)))
    monkeypatch.setattr(resources, "_OWN_CGROUPS", Path("absent"))
    assert resources.default_threads(sharing) == threads
