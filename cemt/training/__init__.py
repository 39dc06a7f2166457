"""From a configuration to a saved estimator."""
