# docs/configuration.md describes every key. Their types and defaults stand beside the code that they configure.
defaults:
  - cemt_schema
  - data: sample
  - sentence: werg # what makes a sentence correct
  - word: per # and a word
  - source_word: none # and a word of the source
  - features: all
  - model: mlp
  - model@sentence.model: null # sentence.model=OPTION
  - model@word.model: null # word.model=OPTION
  - model@source_word.model: null
  - loss@sentence.loss: null # sentence.loss=OPTION; null is the head's default loss
  - loss@word.loss: null
  - loss@source_word.loss: null
  - optimizer: adamw
  - scheduler: constant
  - trainer: default
  - _self_
  - preset: null
  - experiment: null
  - search: null # optuna or mlp: a sweep that looks for the best objective
  - launcher: null # joblib or slurm, for a sweep
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

calibration: logistic # or none
detector: lexical # or surface, none
init: null # a saved model to start from
seed: 0

hydra:
  run:
    dir: runs/${now:%Y-%m-%d_%H-%M-%S_%f}
  sweep:
    dir: runs/${now:%Y-%m-%d_%H-%M-%S_%f}
    subdir: ${hydra.job.num}
  output_subdir: null # a job writes .hydra itself, so that it replaces an earlier run's only on success
  callbacks:
    cemt:
      _target_: cemt.training.launch.SweepStart
  job:
    name: cemt
    chdir: false
  help:
    template: |
      usage: cemt train [-m] [GROUP=OPTION ...] [KEY=VALUE ...]

      Train a model; with -m, one for each combination of comma-separated values.

        cemt train data=files data.train=train.jsonl data.dev=dev.jsonl data.test=test.jsonl
        cemt train -m model=mlp model.hidden=0,5,10,20

      Groups and their options (a loss goes after its level, as in sentence.loss=focal):

      $APP_CONFIG_GROUPS
      Keys, as they stand with the overrides given (hydra.run.dir sets the run folder):

      $CONFIG
