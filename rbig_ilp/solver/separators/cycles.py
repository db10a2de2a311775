"""Cycle inequalities on sparse graphs: separation (Chopra and Rao 1993) and cycle packing (Lange et al. 2018).

With edge lengths 1 - x, the inequality of an edge is violated if a path between its endpoints is shorter than the edge.
Most lengths are 0 or 1, so distances are first computed between *supernodes*, the components of the edges of length
near 0. Only a violated edge gets a search in the graph itself: a bidirectional BFS, for a path of few edges, which the
supernode distances restrict to nearly shortest paths.

Invariant: every returned cycle is simple, and packed duals never exceed the weight of an edge. One search is O(m), and
one kernel call O(n + m) plus its work limits. Both algorithms are in one module because they share the BFS kernel.
"""

from dataclasses import dataclass

import numpy as np

from rbig_ilp.arrays import Float64Array, Float64Matrix, Int32Array, Int32Matrix, Int64Array
from rbig_ilp.graph.components import group_by_key, label_components
from rbig_ilp.graph.graph import Graph
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.runtime.jit import as_int64, compile_kernel
from rbig_ilp.solver.separators.cuts import CYCLE, HEADER_SIZE, CutPool

PACKING_WORK_PER_CALL = 20_000_000  # adjacency entries
BUCKET_COUNT = 64
UNREACHED = 2.0  # exceeds every distance of interest, which is below 1
DISTANCE_EPSILON = 1e-9
HASH_MULTIPLIER = 40503
SOURCE_SIDE, TARGET_SIDE, VISITED, PARENT, PATH = range(5)  # rows of `bfs_workspace`; the first two are the queues
FROM_ROOT, ALONG_PATH = range(2)  # rows of `bfs_lengths`


@dataclass(frozen=True)
class CycleParameters:
    """Parameters of cycle separation and packing. Work is counted in adjacency entries.

    Attributes
    ----------
    max_work
        Work limit of all searches in one separation round.
    max_chord_work
        Work limit of chord removal in one round. Later cycles keep their chords.
    max_entries_per_candidate
        Output capacity per candidate edge, in entries of the packed cuts.
    shrink_tolerance_fraction
        Edges shorter than this fraction of `min_violation` are shrunk into supernodes.
    search_work_factor, search_work_offset
        One search may do factor * (offset + sqrt(n)) work. Longer searches mostly find the same cycle again.
    length_tolerance_fraction
        A path may exceed the shortest one by this fraction of the violation.
    detour_fraction
        Each side of the BFS may use this fraction of that tolerance. It must be below 1/2.
    hub_degree
        The BFS defers a node of higher degree while the other side has a cheaper one. Otherwise each of the many
        cycles through a hub would scan all its neighbors.
    initial_packing_work, packing_work_growth
        Work limit of one search in the first packing pass, and its factor per pass: short cycles are packed first.
    """

    max_work: int = 20_000_000
    max_chord_work: int = 100_000_000
    max_entries_per_candidate: int = 16
    shrink_tolerance_fraction: float = 1 / 16
    search_work_factor: float = 3.0
    search_work_offset: float = 16.0
    length_tolerance_fraction: float = 0.75
    detour_fraction: float = 0.45
    hub_degree: int = 2048
    initial_packing_work: int = 32
    packing_work_growth: int = 4


DEFAULT_PARAMETERS = CycleParameters()


def separate_cycles(
    graph: Graph, x: Float64Array, min_violation: float, seed: int, parameters: CycleParameters = DEFAULT_PARAMETERS
) -> Int32Array:
    """Return packed cycle cuts for the edges whose inequality x violates by more than `min_violation`."""
    is_shrunk = x > 1 - min_violation * parameters.shrink_tolerance_fraction
    supernodes = label_components(graph.n, graph.u, graph.v, is_shrunk)
    support_components = label_components(graph.n, graph.u, graph.v, x > min_violation)
    supernode_count = int(supernodes.max()) + 1
    crossing_keys, candidate_keys = _classify_edges(
        graph.u, graph.v, x, supernodes, support_components, supernode_count, min_violation
    )
    return _find_violated_cycles(
        *graph.adjacency,
        graph.u,
        graph.v,
        x,
        supernodes,
        *group_by_key(crossing_keys, supernode_count),
        *group_by_key(candidate_keys, supernode_count),
        min_violation,
        seed,
        int(parameters.search_work_factor * (parameters.search_work_offset + graph.n**0.5)),
        parameters.max_work,
        parameters.max_chord_work,
        parameters.max_entries_per_candidate,
        parameters.length_tolerance_fraction,
        parameters.detour_fraction,
        parameters.hub_degree,
    )


def pack_cycles(graph: Graph, token: CancellationToken, parameters: CycleParameters = DEFAULT_PARAMETERS) -> CutPool:
    """Return initial cuts and duals, by greedily packing cycles with one negative edge into the weights."""
    residuals = graph.float_weights.copy()
    work_limit = parameters.initial_packing_work
    pools = []
    while not token.poll_should_stop():
        components = label_components(graph.n, graph.u, graph.v, residuals > 0)
        pending = np.flatnonzero((residuals < 0) & (components[graph.u] == components[graph.v]))
        if not len(pending):
            break
        while len(pending) and not token.poll_should_stop():
            cuts, duals, processed_count = _pack_pending_edges(
                *graph.adjacency,
                graph.u,
                graph.v,
                pending,
                residuals,
                components,
                work_limit,
                parameters.detour_fraction,
                parameters.hub_degree,
            )
            pools.append(CutPool(cuts, duals))
            pending = pending[processed_count:]
        work_limit *= parameters.packing_work_growth
    return CutPool.concatenate(pools)


@compile_kernel
def _classify_edges(
    u: Int32Array,
    v: Int32Array,
    x: Float64Array,
    supernodes: Int32Array,
    support_components: Int32Array,
    supernode_count: int,
    min_violation: float,
) -> tuple[Int32Array, Int32Array]:
    """Return two arrays of supernodes, with -1 for the other edges.

    The first has those at the half-edges 2e and 2e + 1 of each support edge e between supernodes. The second has the
    one from which each possibly violated edge is tested.
    """
    crossing_keys = np.empty(2 * len(x), np.int32)
    candidate_keys = np.empty(len(x), np.int32)
    degrees = np.zeros(supernode_count, np.int32)
    for edge in range(len(x)):
        a, b = supernodes[u[edge]], supernodes[v[edge]]
        is_crossing = a != b and x[edge] > min_violation
        crossing_keys[2 * edge] = a if is_crossing else -1
        crossing_keys[2 * edge + 1] = b if is_crossing else -1
        degrees[a] += 1
        degrees[b] += 1
    for edge in range(len(x)):
        a, b = supernodes[u[edge]], supernodes[v[edge]]
        candidate_keys[edge] = -1
        if x[edge] < 1 - min_violation and support_components[u[edge]] == support_components[v[edge]]:
            candidate_keys[edge] = a if degrees[a] >= degrees[b] else b
    return crossing_keys, candidate_keys


@compile_kernel
def _remove_chords(
    indptr: Int32Array,
    neighbors: Int32Array,
    edges: Int32Array,
    x: Float64Array,
    path: Int32Array,
    size: int,
    positions: Int32Array,
    prefix_lengths: Float64Array,
    closing_length: float,
    work_limit: int,
) -> tuple[int, int]:
    """Split the cycle at chords, each time keeping the more violated part; return its new size and the work.

    `prefix_lengths[k]` is the length of the path up to its node k, and `closing_length` that of the edge between its
    endpoints. `positions` is all -1 before and after the call.
    """
    i = work = 0
    for k in range(size):
        positions[path[k]] = k
    while i < size - 2 and size > 3 and work < work_limit:
        j = -1  # the farthest position that a chord from i reaches
        chord_length = 0.0
        for slot in range(indptr[path[i]], indptr[path[i] + 1]):
            k = positions[neighbors[slot]]
            if k > max(i + 1, j) and k - i < size - 1:
                j = k
                chord_length = 1 - x[edges[slot]]
        work += indptr[path[i] + 1] - indptr[path[i]]
        if j < 0:
            i += 1
            continue
        work += size
        for k in range(size):
            positions[path[k]] = -1
        inner_violation = chord_length - (prefix_lengths[j] - prefix_lengths[i])
        if 2 * inner_violation > closing_length - (prefix_lengths[size - 1] - prefix_lengths[0]):
            for k in range(i, j + 1):  # keep the subpath from i to j, closed by the chord
                path[k - i] = path[k]
                prefix_lengths[k - i] = prefix_lengths[k]
            size = j - i + 1
            closing_length = chord_length
            i = 0
        else:
            removed_count = j - i - 1
            for k in range(j, size):  # replace that subpath by the chord
                path[k - removed_count] = path[k]
                prefix_lengths[k - removed_count] = prefix_lengths[k] + inner_violation
            size -= removed_count
        for k in range(size):
            positions[path[k]] = k
    for k in range(size):
        positions[path[k]] = -1
    return size, work


@compile_kernel
def _run_bucket_dijkstra(
    source: int,
    radius: float,
    u: Int32Array,
    v: Int32Array,
    x: Float64Array,
    supernodes: Int32Array,
    crossing_indptr: Int32Array,
    crossing_half_edges: Int32Array,
    distances: Float64Array,
    reached: Int32Array,
    bucket_heads: Int32Array,
    entries: Int32Array,
    work_limit: int,
) -> tuple[int, int]:
    """Compute the distances below `radius` from a supernode; return the number of `reached` supernodes and the work.

    Each bucket is a linked list of the records [supernode, next record] in `entries`.
    """
    for bucket in range(BUCKET_COUNT):
        bucket_heads[bucket] = -1
    distances[source] = 0.0
    reached[0] = source
    reached_count = 1
    bucket_heads[0] = 0
    entries[0], entries[1] = source, -1
    entries_end = 2
    work = 0
    for bucket in range(BUCKET_COUNT):
        while bucket_heads[bucket] >= 0 and work <= work_limit:
            current = entries[bucket_heads[bucket]]
            bucket_heads[bucket] = entries[bucket_heads[bucket] + 1]
            if int(distances[current] * BUCKET_COUNT) != bucket:  # stale entry
                continue
            for half_edge in crossing_half_edges[crossing_indptr[current] : crossing_indptr[current + 1]]:
                edge = half_edge >> 1
                neighbor = supernodes[u[edge] if half_edge & 1 else v[edge]]
                distance = distances[current] + 1 - x[edge]
                if (
                    distance < radius
                    and distance < distances[neighbor] - DISTANCE_EPSILON
                    and entries_end < len(entries)
                ):
                    reached[reached_count] = neighbor  # branch-free append on the first visit
                    reached_count += distances[neighbor] == UNREACHED
                    distances[neighbor] = distance
                    new_bucket = int(distance * BUCKET_COUNT)
                    entries[entries_end], entries[entries_end + 1] = neighbor, bucket_heads[new_bucket]
                    bucket_heads[new_bucket] = entries_end
                    entries_end += 2
            work += crossing_indptr[current + 1] - crossing_indptr[current]
    return reached_count, work


@compile_kernel
def _run_bidirectional_bfs(
    indptr: Int32Array,
    neighbors: Int32Array,
    edges: Int32Array,
    x: Float64Array,
    supernodes: Int32Array,
    distances: Float64Array,
    source: int,
    target: int,
    length_tolerance: float,
    detour_fraction: float,
    hub_degree: int,
    work_limit: int,
    stamp: int,
    bfs_workspace: Int32Matrix,
    bfs_lengths: Float64Matrix,
) -> tuple[int, int]:
    """Find a path at most `length_tolerance` longer than the shortest; return its node count and the work.

    `distances` holds the supernode distances from `source`. The path is written to `bfs_workspace[PATH]` and its
    prefix lengths to `bfs_lengths[ALONG_PATH]`. The count is 0 if the search failed. It is -k if one side exhausted
    its component, whose k nodes are then in `bfs_workspace[PATH]`. Each call needs a new even `stamp`: a node is
    visited from a side if its mark is stamp + side.
    """
    shortest_length = distances[supernodes[target]]
    max_detour = detour_fraction * length_tolerance
    bfs_workspace[SOURCE_SIDE, 0] = source
    bfs_workspace[TARGET_SIDE, 0] = target
    bfs_workspace[VISITED, source] = stamp + SOURCE_SIDE
    bfs_workspace[VISITED, target] = stamp + TARGET_SIDE
    bfs_workspace[PARENT, source] = bfs_workspace[PARENT, target] = -1
    bfs_lengths[FROM_ROOT, source] = bfs_lengths[FROM_ROOT, target] = 0.0
    side = SOURCE_SIDE
    head = other_head = work = 0
    tail = other_tail = 1
    source_leaf = target_leaf = -1  # the endpoints of the edge that joins the two trees
    joining_length = 0.0
    while source_leaf < 0:
        switch_sides = other_tail - other_head < tail - head  # expand the smaller frontier, unless it starts at a hub
        if head < tail and other_head < other_tail:
            first, other_first = bfs_workspace[side, head], bfs_workspace[1 - side, other_head]
            first_degree = indptr[first + 1] - indptr[first]
            other_degree = indptr[other_first + 1] - indptr[other_first]
            if max(first_degree, other_degree) > hub_degree:
                switch_sides = other_degree < first_degree
        if switch_sides:
            side = 1 - side
            head, other_head = other_head, head
            tail, other_tail = other_tail, tail
        if head == tail and (side == TARGET_SIDE or length_tolerance >= 1):
            for k in range(tail):
                bfs_workspace[PATH, k] = bfs_workspace[side, k]
            return -tail, work
        if head == tail:  # pruning can exhaust the source side; the distances guide only the target side reliably
            side = TARGET_SIDE
            head, other_head = other_head, head
            tail, other_tail = other_tail, tail
            if head == tail:
                return 0, work
        level_end = tail
        while source_leaf < 0 and head < level_end:
            if work > work_limit:
                return 0, work
            node = bfs_workspace[side, head]
            head += 1
            begin = indptr[node]
            degree = indptr[node + 1] - begin
            length_plus_one = bfs_lengths[FROM_ROOT, node] + 1
            rotation = (
                as_int64(stamp + node) * HASH_MULTIPLIER & 0xFFFF
            ) * degree >> 16  # spreads cuts over tied paths
            work += degree
            for k in range(rotation, rotation + degree):
                # Unsigned indices omit numba's check for negative indices, and `|` saves a branch.
                slot = np.uint64(begin + (k if k < degree else k - degree))
                neighbor = np.uint32(neighbors[slot])
                length = length_plus_one - x[np.uint32(edges[slot])]
                if (bfs_workspace[VISITED, neighbor] == stamp + side) | (length >= 1):
                    continue
                if bfs_workspace[VISITED, neighbor] == stamp + 1 - side:
                    if length + bfs_lengths[FROM_ROOT, neighbor] < shortest_length + length_tolerance:
                        source_leaf, target_leaf = as_int64(node), as_int64(neighbor)
                        if side == TARGET_SIDE:
                            source_leaf, target_leaf = target_leaf, source_leaf
                        joining_length = 1 - x[edges[slot]]
                        break
                    continue
                distance = distances[np.uint32(supernodes[neighbor])]
                detour = length + distance - shortest_length if side == TARGET_SIDE else length - distance
                if max(detour, distance - shortest_length) < max_detour:
                    bfs_workspace[VISITED, neighbor] = stamp + side
                    bfs_workspace[PARENT, neighbor] = node
                    bfs_lengths[FROM_ROOT, neighbor] = length
                    bfs_workspace[side, tail] = neighbor
                    tail += 1

    # Trace the path: backwards from the source leaf, then forwards from the target leaf.
    size = 0
    path_node = source_leaf
    while path_node >= 0:
        size += 1
        path_node = bfs_workspace[PARENT, path_node]
    path_node = source_leaf
    for k in range(size - 1, -1, -1):
        bfs_workspace[PATH, k] = path_node
        bfs_lengths[ALONG_PATH, k] = bfs_lengths[FROM_ROOT, path_node]
        path_node = bfs_workspace[PARENT, path_node]
    total_length = bfs_lengths[FROM_ROOT, source_leaf] + joining_length + bfs_lengths[FROM_ROOT, target_leaf]
    path_node = target_leaf
    while path_node >= 0:
        bfs_workspace[PATH, size] = path_node
        bfs_lengths[ALONG_PATH, size] = total_length - bfs_lengths[FROM_ROOT, path_node]
        size += 1
        path_node = bfs_workspace[PARENT, path_node]
    return size, work


@compile_kernel
def _append_cycle(cuts: Int32Array, end: int, path: Int32Array, size: int) -> int:
    """Write a cycle cut at offset `end`; return the new end."""
    cuts[end], cuts[end + 1], cuts[end + 2] = CYCLE, size, 0
    for k in range(size):
        cuts[end + HEADER_SIZE + k] = path[k]
    return end + HEADER_SIZE + size


@compile_kernel
def _find_violated_cycles(
    indptr: Int32Array,
    neighbors: Int32Array,
    edges: Int32Array,
    u: Int32Array,
    v: Int32Array,
    x: Float64Array,
    supernodes: Int32Array,
    crossing_indptr: Int32Array,
    crossing_half_edges: Int32Array,
    candidate_indptr: Int32Array,
    candidates: Int32Array,
    min_violation: float,
    seed: int,
    search_work: int,
    max_work: int,
    max_chord_work: int,
    max_entries_per_candidate: int,
    length_tolerance_fraction: float,
    detour_fraction: float,
    hub_degree: int,
) -> Int32Array:
    n = len(supernodes)
    supernode_count = len(crossing_indptr) - 1
    distances = np.empty(supernode_count, np.float64)
    reached = np.empty(supernode_count + 1, np.int32)
    bucket_heads = np.empty(BUCKET_COUNT, np.int32)
    entries = np.empty(4 * len(crossing_half_edges) + 2, np.int32)
    bfs_workspace = np.zeros((PATH + 1, n), np.int32)
    bfs_lengths = np.empty((2, n), np.float64)
    path = bfs_workspace[PATH]
    prefix_lengths = bfs_lengths[ALONG_PATH]
    positions = np.empty(n, np.int32)
    cuts = np.empty(max_entries_per_candidate * len(candidates) + n + HEADER_SIZE, np.int32)
    for node in range(n):  # explicit loops compile faster than np.full
        positions[node] = -1
    for supernode in range(supernode_count):
        distances[supernode] = UNREACHED

    end = as_int64(0)
    stamp = 2 + 2 * (seed & 0xFFFF)
    work = 0
    work_balance = 0  # each search adds `search_work`; while the balance lasts, a search may exceed that limit
    remaining_chord_work = max_chord_work
    for rank in range(supernode_count):
        supernode = (rank + seed) % supernode_count
        begin = candidate_indptr[supernode]
        candidate_count = candidate_indptr[supernode + 1] - begin
        if not candidate_count or work > max_work:
            continue
        radius = 0.0
        for edge in candidates[begin : begin + candidate_count]:
            radius = max(radius, 1 - x[edge] - min_violation)
        reached_count, steps = _run_bucket_dijkstra(
            supernode,
            radius,
            u,
            v,
            x,
            supernodes,
            crossing_indptr,
            crossing_half_edges,
            distances,
            reached,
            bucket_heads,
            entries,
            max_work,
        )
        work += steps
        for k in range(candidate_count):
            edge = candidates[begin + (k + seed) % candidate_count]
            source, target = as_int64(u[edge]), as_int64(v[edge])
            if supernodes[source] != supernode:
                source, target = target, source
            violation = 1 - x[edge] - distances[supernodes[target]]
            if violation <= min_violation or work > max_work or end + n + HEADER_SIZE > len(cuts):
                continue
            stamp += 2
            work_limit = max_work if work_balance > -len(x) else search_work
            size, steps = _run_bidirectional_bfs(
                indptr,
                neighbors,
                edges,
                x,
                supernodes,
                distances,
                source,
                target,
                length_tolerance_fraction * violation,
                detour_fraction,
                hub_degree,
                work_limit,
                stamp,
                bfs_workspace,
                bfs_lengths,
            )
            work += steps
            work_balance += search_work - max(steps - search_work, 0)
            if size > 0:
                size, steps = _remove_chords(
                    indptr,
                    neighbors,
                    edges,
                    x,
                    path,
                    size,
                    positions,
                    prefix_lengths,
                    1 - x[edge],
                    remaining_chord_work,
                )
                remaining_chord_work -= steps
                end = _append_cycle(cuts, end, path, size)
        for k in range(reached_count):
            distances[reached[k]] = UNREACHED
    return cuts[:end]


@compile_kernel
def _pack_pending_edges(
    indptr: Int32Array,
    neighbors: Int32Array,
    edges: Int32Array,
    u: Int32Array,
    v: Int32Array,
    pending: Int64Array,
    residuals: Float64Array,
    components: Int32Array,
    work_limit: int,
    detour_fraction: float,
    hub_degree: int,
) -> tuple[Int32Array, Float64Array, int]:
    """Pack cycles through a prefix of the `pending` negative edges; return the cuts, their duals and its length.

    Updates `residuals` and `components`. No path of positive residual weight joins two components; one that the
    search for edge e splits off gets the label n + e.
    """
    n = len(components)
    m = len(residuals)
    x = np.empty(m, np.float64)
    for edge in range(m):
        x[edge] = residuals[edge] > 0
    bfs_workspace = np.zeros((PATH + 1, n), np.int32)
    bfs_lengths = np.empty((2, n), np.float64)
    path = bfs_workspace[PATH]
    path_edges = np.empty(n, np.int32)
    supernodes = np.zeros(n, np.int32)  # one supernode and a length tolerance of 1 give a plain BFS
    distances = np.zeros(1, np.float64)
    cuts = np.empty(4 * m + n + HEADER_SIZE, np.int32)
    duals = np.empty(m, np.float64)  # each cycle saturates an edge

    end = as_int64(0)
    stamp = 2
    cut_count = processed_count = work = 0
    while processed_count < len(pending) and work < PACKING_WORK_PER_CALL and end + n + HEADER_SIZE <= len(cuts):
        edge = pending[processed_count]
        if residuals[edge] >= 0 or components[u[edge]] != components[v[edge]]:
            processed_count += 1
            continue
        stamp += 2
        size, steps = _run_bidirectional_bfs(
            indptr,
            neighbors,
            edges,
            x,
            supernodes,
            distances,
            as_int64(u[edge]),
            as_int64(v[edge]),
            1.0,
            detour_fraction,
            hub_degree,
            work_limit,
            stamp,
            bfs_workspace,
            bfs_lengths,
        )
        work += steps
        if size <= 0:
            for k in range(-size):
                components[path[k]] = n + edge
            processed_count += 1
            continue
        dual = -residuals[edge]
        for k in range(size - 1):
            low, high = indptr[path[k]], indptr[path[k] + 1]
            while high - low > 1:  # binary search for the next node of the path
                middle = (low + high) >> 1
                if neighbors[middle] <= path[k + 1]:
                    low = middle
                else:
                    high = middle
            path_edges[k] = edges[low]
            dual = min(dual, residuals[edges[low]])
        residuals[edge] += dual
        for path_edge in path_edges[: size - 1]:
            residuals[path_edge] -= dual
            x[path_edge] = residuals[path_edge] > 0
        end = _append_cycle(cuts, end, path, size)
        duals[cut_count] = dual
        cut_count += 1
    return cuts[:end].copy(), duals[:cut_count].copy(), processed_count
