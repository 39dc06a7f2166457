"""Every study of Blatz et al. (2004) on any data, and a verdict on each of the paper's findings."""
