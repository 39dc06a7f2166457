# MOVED
from cemt.decisions.triage import Triage, Verdict, triage  # noqa: F401
