"""What features consult, one file a resource. To add one, subclass `Resource`; docs/extending.md shows how."""

from cemt.resources.loaded import Resources
from cemt.resources.resource import Resource
from cemt.resources.training_data import TrainingData

__all__ = ["Resource", "Resources", "TrainingData"]
