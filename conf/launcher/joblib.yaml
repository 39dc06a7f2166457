# @package _global_
# A sweep's jobs side by side on this machine, one a core. It needs the extra `cluster`.
defaults:
  - override /hydra/launcher: joblib

extraction:
  workers: 1 # the jobs fill the cores, and share the shards between them

hydra:
  mode: MULTIRUN
  launcher:
    n_jobs: -1 # all cores; each job needs its own memory
    batch_size: 1
