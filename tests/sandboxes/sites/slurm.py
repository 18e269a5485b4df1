"""A cluster of one node. It claims more CPUs than there are, so that several sessions can run at once."""

from contextlib import contextmanager
from functools import partial

from tests.sandboxes.sites import Site, call, daemon, need, until

SETTINGS = """
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/controller.pid
SlurmdPidFile={0}/node.pid
MailProg=/bin/true
NodeName=localhost CPUs=4 RealMemory=40000
PartitionName=main Nodes=localhost Default=YES MaxTime=1-0
PartitionName=short Nodes=localhost MaxTime=10
"""


@contextmanager
def site(folder):
    need("slurmctld", "slurmd", "srun", root=True, lab=True)
    (folder / "slurm.conf").write_text(SETTINGS.format(folder))
    env = {"SLURM_CONF": str(folder / "slurm.conf")}
    slurm = partial(call, env=env)
    with (
        daemon(folder / "controller.log", "slurmctld", "-D", env=env),
        daemon(folder / "node.log", "slurmd", "-D", "-N", "localhost", env=env),
    ):
        until(lambda: slurm("sinfo", "--noheader", "--partition=main", "--format=%t") == "idle", 60)
        sever, remains = lambda: slurm("scancel", "--user=root"), lambda: slurm("squeue", "--noheader")
        yield Site("slurm", sever, remains, {"partition": "main"}, env, slurm)
