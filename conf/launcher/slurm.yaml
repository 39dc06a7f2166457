# @package _global_
# A sweep as a Slurm job array, through submitit. It needs the extra `cluster`, and a cache that all nodes see.
defaults:
  - override /hydra/launcher: submitit_slurm

extraction:
  workers: ${hydra:launcher.cpus_per_task}

hydra:
  mode: MULTIRUN
  launcher:
    partition: null # the cluster's default
    cpus_per_task: 2
    mem_gb: 8
    timeout_min: 60
    max_num_timeout: 3 # a job that runs out of time is queued again, and finds its shards and checkpoints in the cache
    array_parallelism: 64
