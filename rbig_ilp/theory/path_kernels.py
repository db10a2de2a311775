"""The O(n³) kernel of the bounded-length path marginals, equation (9)."""

from rbig_ilp.arrays import Float64Array
from rbig_ilp.runtime.jit import compile_kernel

ROWS_PER_BLOCK = 16  # the rows of a block share each pass over p, which keeps them in the CPU cache
# Subnormal arithmetic is slow, and such small products vanish in 1 - product, so they are flushed to zero.
FLUSH_INTERVAL = 32
FLUSH_THRESHOLD = 1e-30


@compile_kernel
def compute_no_path_probabilities(marginals: Float64Array, p: Float64Array, upper_only: bool) -> Float64Array:
    """Return (1 - p_ij) Π_k (1 - marginals_ik p_kj). Both diagonals must be 0, which excludes k = i and k = j.

    With `upper_only`, only the upper triangle of the result is valid.
    """
    node_count = len(p)
    no_path = 1 - p
    for block_start in range(0, node_count, ROWS_PER_BLOCK):
        first_column = block_start if upper_only else 0
        for k in range(node_count):
            last_edges = p[k, first_column:]
            for i in range(block_start, min(block_start + ROWS_PER_BLOCK, node_count)):
                prefix_probability = marginals[i, k]
                row = no_path[i, first_column:]
                if prefix_probability > 0:
                    for j in range(len(row)):
                        row[j] *= 1 - prefix_probability * last_edges[j]
                if k % FLUSH_INTERVAL == FLUSH_INTERVAL - 1:
                    for j in range(len(row)):
                        row[j] = row[j] if row[j] > FLUSH_THRESHOLD else 0.0
    return no_path
