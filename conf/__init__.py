"""Hydra configuration groups, installed as ``cemt.conf``."""
