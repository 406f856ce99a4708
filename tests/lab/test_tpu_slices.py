"""Slices of several hosts come and go whole."""

from elastic import await_true, boot_elastic, power, tpus
from slurm import finish_job, start_job


def test_each_job_gets_a_whole_slice_of_a_type_that_only_the_api_knows(lab):
    nodeset = {**tpus("v9x-16", 4), "node_conf": {"CPUs": 2, "RealMemory": 500}}
    controller = boot_elastic(lab, nodeset, partition={"suspend_time": 1})
    job = start_job(controller, "-N1")
    assert controller.out(f"squeue -hj {job} -o %N") == "hpc-tpu-[0-1]"
    names = controller.out("cd /home; srun -N2 printenv SLURMD_NODENAME | sort").split()
    assert names == ["hpc-tpu-2", "hpc-tpu-3"] and len(lab.hardware.created) == 4

    await_true(controller, lambda: power(controller, "--sync") == {"powered down": names})
    await_true(controller, lambda: list(lab.cloud.tpu.nodes) == ["hpc-tpu-0"])
    finish_job(controller, job)
    lab.cloud.tpu.power_off("hpc-tpu-0", "PREEMPTED")
    assert power(controller, "--sync") == {"lost": ["hpc-tpu-0", "hpc-tpu-1"]}
    await_true(controller, lambda: not lab.cloud.tpu.nodes)
