"""Exact solution of graphs of small treewidth by variable elimination, in O(n + m).

Chains, fans, ladders and trees with local conflicts are easy, but presolve only peels a few nodes off their ends per
pass, and the gap of an inexact relaxation grows with their length.

A node with at most MAX_WIDTH remaining neighbours, its *scope*, is eliminated and the scope becomes a clique. For each
partition of the scope, a table holds the least cost of the edges at the node and at the nodes eliminated through it.
The node joins a cluster of the scope or opens a new one, so the tables cover every clustering. Costs are integers.

A partition of k nodes is coded by one bit per pair i < j, at position j(j - 1)/2 + i. So in ascending order of codes,
the partitions of the first k nodes of a bag come first.
"""

from functools import cache
from itertools import combinations

import numpy as np

from rbig_ilp.arrays import Int32Array, Int32Matrix, Int64Array
from rbig_ilp.graph.graph import FORBIDDEN, Graph
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.runtime.jit import as_int64, compile_kernel

MAX_WIDTH = 5
BELL_NUMBERS = np.array([1, 1, 2, 5, 15, 52, 203])  # of up to MAX_WIDTH + 1 nodes
INFEASIBLE = -FORBIDDEN  # above every cost, and the sum of two does not overflow
HASH_MULTIPLIER = 2654435761
NODES_PER_CALL = 100_000


def solve_by_elimination(graph: Graph, token: CancellationToken) -> Int32Array | None:
    """Return an optimal clustering; None if greedy elimination gets stuck or `token` expires."""
    if graph.m > MAX_WIDTH * graph.n:
        return None
    order, scopes, widths = _find_elimination_order(*graph.adjacency[:2])
    if len(order) < graph.n:
        return None
    ranks = np.empty(graph.n + 1, np.int32)
    ranks[order] = np.arange(graph.n)
    ranks[-1] = -1  # of the padding of `scopes`
    # From here on, nodes are named by their ranks. A bag is a scope in descending order, followed by its node.
    bags = np.ascontiguousarray(np.sort(ranks[scopes[order]])[:, ::-1])
    widths = widths[order]
    bags[np.arange(graph.n), widths] = np.arange(graph.n)
    ordered = graph.contract(ranks[:-1]).graph

    codes, restrictions = _build_partition_tables()
    table_indptr = np.append(0, np.cumsum(BELL_NUMBERS[widths]))
    costs = np.full(table_indptr[-1], INFEASIBLE)
    choices = np.zeros(table_indptr[-1], np.int32)
    first_children = np.full(graph.n, -1, np.int32)
    next_siblings = np.empty(graph.n, np.int32)
    for start in range(0, graph.n, NODES_PER_CALL):
        if token.poll_should_stop():
            return None
        _fill_tables(
            start,
            bags,
            widths,
            ordered.edge_indptr,
            ordered.v,
            ordered.w,
            codes,
            restrictions,
            table_indptr,
            costs,
            choices,
            first_children,
            next_siblings,
        )
    code_indices = np.zeros(codes[-1] + 1, np.int32)
    code_indices[codes] = np.arange(len(codes))
    return graph.split_disconnected_clusters(_backtrack(bags, widths, code_indices, table_indptr, choices)[ranks[:-1]])


def _encode_partitions(labels: Int64Array, members: tuple[int, ...]) -> Int64Array:
    codes = np.zeros(len(labels), np.int64)
    for i, j in combinations(range(len(members)), 2):
        codes += (labels[:, members[i]] == labels[:, members[j]]) << (j * (j - 1) // 2 + i)
    return codes


@cache
def _build_partition_tables() -> tuple[Int64Array, Int32Matrix]:
    """Return the codes of the partitions of a full bag, and their restrictions to each subset, given as a bit mask."""
    bag = tuple(range(MAX_WIDTH + 1))
    partitions: list[tuple[int, ...]] = [()]
    for _ in bag:
        partitions = [(*prefix, label) for prefix in partitions for label in range(max(prefix, default=-1) + 2)]
    codes, order = np.unique(_encode_partitions(np.array(partitions), bag), return_index=True)
    labels = np.array(partitions)[order]
    subsets = [tuple(member for member in bag if mask >> member & 1) for mask in range(1 << len(bag))]
    return codes, np.array([codes.searchsorted(_encode_partitions(labels, subset)) for subset in subsets], np.int32)


@compile_kernel
def _find_elimination_order(indptr: Int32Array, neighbors: Int32Array) -> tuple[Int32Array, Int32Matrix, Int32Array]:
    """Eliminate a node of least degree while that is at most MAX_WIDTH; return the order, the scopes and their sizes.

    A scope is padded with -1. The order is incomplete if elimination gets stuck.
    """
    n = len(indptr) - 1
    max_edge_count = MAX_WIDTH * n  # every edge, original or filled in, ends up in one scope
    order = np.empty(n, np.int32)
    scopes = np.empty((n, MAX_WIDTH + 1), np.int32)
    degrees = np.empty(n, np.int32)
    is_eliminated = np.zeros(n, np.int32)
    # Filled-in edges form one linked list per node, and a chained hash table on their first entries.
    fill_heads = np.empty(n, np.int32)
    fill_capacity = max_edge_count + MAX_WIDTH**2
    fill_neighbors = np.empty(2 * fill_capacity, np.int32)
    fill_next = np.empty(2 * fill_capacity, np.int32)
    hash_heads = np.empty(2 * n + 1, np.int32)
    hash_next = np.empty(fill_capacity, np.int32)
    fill_count = 0
    # One stack of candidates per degree. An entry is stale if the degree of its node has changed since.
    stack_heads = np.empty(MAX_WIDTH + 1, np.int32)
    stack_nodes = np.empty((MAX_WIDTH + 1) * n, np.int32)
    stack_next = np.empty((MAX_WIDTH + 1) * n, np.int32)
    stack_entry_count = 0
    for degree in range(MAX_WIDTH + 1):
        stack_heads[degree] = -1
    for bucket in range(len(hash_heads)):
        hash_heads[bucket] = -1
    for node in range(n):
        degree = degrees[node] = indptr[node + 1] - indptr[node]
        fill_heads[node] = -1
        if degree <= MAX_WIDTH:
            stack_nodes[stack_entry_count], stack_next[stack_entry_count] = node, stack_heads[degree]
            stack_heads[degree] = stack_entry_count
            stack_entry_count += 1

    eliminated_count = 0
    min_degree = 0
    while min_degree <= MAX_WIDTH and fill_count <= max_edge_count:
        entry = stack_heads[min_degree]
        if entry < 0:
            min_degree += 1
            continue
        stack_heads[min_degree] = stack_next[entry]
        node = stack_nodes[entry]
        if is_eliminated[node] or degrees[node] != min_degree:
            continue
        is_eliminated[node] = 1
        order[eliminated_count] = node
        eliminated_count += 1

        width = 0
        for slot in range(indptr[node], indptr[node + 1]):
            if not is_eliminated[neighbors[slot]]:
                scopes[node, width] = neighbors[slot]
                width += 1
        entry = fill_heads[node]
        while entry >= 0:
            if not is_eliminated[fill_neighbors[entry]]:
                scopes[node, width] = fill_neighbors[entry]
                width += 1
            entry = fill_next[entry]
        for index in range(width, MAX_WIDTH + 1):
            scopes[node, index] = -1

        for j in range(width):
            for i in range(j):
                a, b = min(scopes[node, i], scopes[node, j]), max(scopes[node, i], scopes[node, j])
                low, high = as_int64(indptr[a]), as_int64(indptr[a + 1])
                while high - low > 1:
                    middle = (low + high) >> 1
                    low, high = (middle, high) if neighbors[middle] <= b else (low, middle)
                if low < high and neighbors[low] == b:
                    continue
                bucket = (as_int64(a) * HASH_MULTIPLIER + b) % len(hash_heads)
                fill = hash_heads[bucket]
                while fill >= 0 and (fill_neighbors[2 * fill] != b or fill_neighbors[2 * fill + 1] != a):
                    fill = hash_next[fill]
                if fill < 0:
                    hash_next[fill_count], hash_heads[bucket] = hash_heads[bucket], fill_count
                    fill_neighbors[2 * fill_count], fill_neighbors[2 * fill_count + 1] = b, a
                    fill_next[2 * fill_count], fill_next[2 * fill_count + 1] = fill_heads[a], fill_heads[b]
                    fill_heads[a], fill_heads[b] = 2 * fill_count, 2 * fill_count + 1
                    degrees[a] += 1
                    degrees[b] += 1
                    fill_count += 1
        for index in range(width):
            neighbor = scopes[node, index]
            degrees[neighbor] -= 1
            degree = degrees[neighbor]
            if degree <= MAX_WIDTH:
                stack_nodes[stack_entry_count], stack_next[stack_entry_count] = neighbor, stack_heads[degree]
                stack_heads[degree] = stack_entry_count
                stack_entry_count += 1
        min_degree = max(min_degree - 1, 0)
    return order[:eliminated_count], scopes, degrees


@compile_kernel
def _fill_tables(
    start: int,
    bags: Int32Matrix,
    widths: Int32Array,
    edge_indptr: Int32Array,
    v: Int32Array,
    w: Int64Array,
    codes: Int64Array,
    restrictions: Int32Matrix,
    table_indptr: Int64Array,
    costs: Int64Array,
    choices: Int32Array,
    first_children: Int32Array,
    next_siblings: Int32Array,
) -> None:
    """Fill the tables of the next nodes. A choice is the bit mask of the scope members in the node's cluster."""
    bag_costs = np.empty(len(codes), np.int64)
    for node in range(start, min(start + NODES_PER_CALL, len(widths))):
        width = widths[node]
        partition_count = BELL_NUMBERS[width + 1]
        node_bits = width * (width - 1) // 2  # the position of the node's own pairs in a code
        for partition in range(partition_count):
            bag_costs[partition] = 0
        for edge in range(edge_indptr[node], edge_indptr[node + 1]):
            member = 0
            while bags[node, member] != v[edge]:
                member += 1
            for partition in range(partition_count):
                together = (codes[partition] >> (node_bits + member)) & 1
                bag_costs[partition] += max(-w[edge] if together else w[edge], 0)
        child = first_children[node]
        while child >= 0:
            subset = 0
            member = 0
            for index in range(widths[child]):
                while bags[node, member] != bags[child, index]:
                    member += 1
                subset |= 1 << member
            for partition in range(partition_count):
                child_cost = costs[table_indptr[child] + restrictions[subset, partition]]
                bag_costs[partition] = min(bag_costs[partition] + child_cost, INFEASIBLE)
            child = next_siblings[child]
        for partition in range(partition_count):
            entry = table_indptr[node] + restrictions[(1 << width) - 1, partition]
            if bag_costs[partition] < costs[entry]:
                costs[entry] = bag_costs[partition]
                choices[entry] = codes[partition] >> node_bits
        if width:
            parent = bags[node, width - 1]
            next_siblings[node], first_children[parent] = first_children[parent], node


@compile_kernel
def _backtrack(
    bags: Int32Matrix, widths: Int32Array, code_indices: Int32Array, table_indptr: Int64Array, choices: Int32Array
) -> Int32Array:
    labels = np.empty(len(widths), np.int32)
    for node in range(len(widths) - 1, -1, -1):
        code = 0
        for j in range(widths[node]):
            for i in range(j):
                if labels[bags[node, i]] == labels[bags[node, j]]:
                    code |= 1 << (j * (j - 1) // 2 + i)
        choice = choices[table_indptr[node] + code_indices[code]]
        labels[node] = node
        for member in range(widths[node]):
            if (choice >> member) & 1:
                labels[node] = labels[bags[node, member]]
    return labels
