"""What features consult. To add a resource, subclass `Resource`; docs/extending.md shows how."""

from cemt.resources.resource import Resource, Resources, TrainingData

__all__ = ["Resource", "Resources", "TrainingData"]
