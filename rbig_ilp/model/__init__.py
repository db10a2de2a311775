"""The data model: instances, objectives, constraints, partitions, options and results."""
