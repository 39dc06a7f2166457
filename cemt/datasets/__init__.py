"""Feature shards as torch Datasets, and the cache they live in."""
