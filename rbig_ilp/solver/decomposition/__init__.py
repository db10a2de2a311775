"""Independent components: finding them, scheduling their solves, and caching their results between solves."""
