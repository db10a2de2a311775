"""Simulated annealing on complete graphs: each node in turn proposes a move to its best other cluster.

Invariant: `affinities[c, i]` is the total weight between node i and cluster c. A proposal takes O(clusters) and an
accepted move O(n). Each run ends with local search, which separates all forbidden pairs.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from rbig_ilp.arrays import Float32Matrix, Float64Array, Int32Array
from rbig_ilp.graph.graph import Graph
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.runtime.jit import compile_fastmath_kernel
from rbig_ilp.solver.heuristics.local_search import LocalSearchParameters, run_local_search
from rbig_ilp.solver.separators.triangles import to_symmetric_matrix

WORK_PER_CALL = 200_000_000  # matrix entries
LCG_MULTIPLIER = 6364136223846793005
LCG_INCREMENT = 1442695040888963407
LCG_MASK = (1 << 63) - 1
NO_AFFINITY = -1e30  # fastmath assumes finite values


@dataclass(frozen=True)
class AnnealingParameters:
    """Parameters of simulated annealing. Temperatures and gains are relative to the RMS positive weight.

    Attributes
    ----------
    initial_temperatures
        Each is tried once. Further runs use the one with the lowest mean cost.
    final_temperature_fraction
        A run cools geometrically to this fraction of its initial temperature.
    min_sweeps
        Minimum number of sweeps over all nodes per run.
    max_runs
        Maximum number of runs.
    clusters_per_work_unit, nodes_per_work_unit
        Cost model of one proposal, in work units of the cut loop: 1 + clusters / the first + n / the second.
    max_loss_ratio
        A move that loses more than this multiple of the temperature is rejected without evaluating its probability.
    min_improvement
        Minimum gain over the best solution of a run for it to be replaced.
    local_search
        Parameters of the local search after each run.
    """

    initial_temperatures: tuple[float, ...] = (2.5, 1.2, 0.5, 5.0)
    final_temperature_fraction: float = 0.3
    min_sweeps: int = 60
    max_runs: int = 24
    clusters_per_work_unit: float = 12.0
    nodes_per_work_unit: float = 60.0
    max_loss_ratio: float = 12.0
    min_improvement: float = 1e-4
    local_search: LocalSearchParameters = field(default_factory=LocalSearchParameters)


DEFAULT_PARAMETERS = AnnealingParameters()


class Annealer:
    """Runs simulated annealing on one complete graph."""

    def __init__(
        self,
        graph: Graph,
        rng: np.random.Generator,
        token: CancellationToken,
        parameters: AnnealingParameters = DEFAULT_PARAMETERS,
    ) -> None:
        self.graph = graph
        self.rng = rng
        self.token = token
        self.parameters = parameters
        positive = np.maximum(graph.float_weights, 0)
        rms_weight = np.sqrt((positive**2).sum() / max(np.count_nonzero(positive), 1)) or 1.0
        positive_degrees = np.bincount(graph.u, positive, graph.n) + np.bincount(graph.v, positive, graph.n)
        # Clipping a negative weight beyond a node's positive degree changes no best move, and keeps float32 precise.
        min_weights = -np.minimum(positive_degrees[graph.u], positive_degrees[graph.v]) - rms_weight
        self.weights = to_symmetric_matrix(graph.n, np.maximum(graph.float_weights, min_weights) / rms_weight)

    def iterate_runs(self, labels: Int32Array, work: float) -> Iterator[Int32Array]:
        """Yield the result of each run from `labels`, within about `work` units of the cut loop in total."""
        parameters = self.parameters
        temperatures = parameters.initial_temperatures
        n = self.graph.n
        labels = self.graph.split_disconnected_clusters(labels)
        proposal_work = 1 + labels.max() / parameters.clusters_per_work_unit + n / parameters.nodes_per_work_unit
        total_sweeps = work / (n * proposal_work)
        run_count = int(min(max((total_sweeps / parameters.min_sweeps) ** 0.5, len(temperatures)), parameters.max_runs))
        sweep_count = max(int(total_sweeps / run_count), parameters.min_sweeps)
        costs: dict[float, list[int]] = {temperature: [] for temperature in temperatures}
        for run_index in range(run_count):
            if run_index < len(temperatures):
                temperature = temperatures[run_index]
            else:
                temperature = min(temperatures, key=lambda candidate: np.mean(costs[candidate]))
            result = self.run(labels, temperature, sweep_count)
            costs[temperature].append(self.graph.compute_cost(result))
            yield result
            if self.token.poll_should_stop():
                return

    def run(self, labels: Int32Array, initial_temperature: float, sweep_count: int) -> Int32Array:
        """Return the result of one cooling schedule followed by local search."""
        parameters = self.parameters
        schedule = initial_temperature * parameters.final_temperature_fraction ** (np.arange(sweep_count) / sweep_count)
        sweeps_per_call = max(1, WORK_PER_CALL // self.graph.n**2)
        for begin in range(0, sweep_count, sweeps_per_call):
            if self.token.poll_should_stop():
                break
            end = begin + sweeps_per_call
            labels = _run_sweeps(
                self.weights,
                labels,
                schedule[begin:end],
                int(self.rng.integers(1 << 31)),
                end >= sweep_count,
                parameters.max_loss_ratio,
                parameters.min_improvement,
            )
        return run_local_search(self.graph, labels, self.token, parameters.local_search)


@compile_fastmath_kernel
def _run_sweeps(
    weights: Float32Matrix,
    initial_labels: Int32Array,
    temperatures: Float64Array,
    random_state: int,
    return_best: bool,
    max_loss_ratio: float,
    min_improvement: float,
) -> Int32Array:
    """Run one sweep per temperature; return the best labels visited if `return_best`, else the final ones.

    Labels stay below `cluster_count`, and the cluster with that index is empty.
    """
    n = len(initial_labels)
    labels = np.empty(n, np.int32)
    best_labels = np.empty(n, np.int32)
    sizes = np.zeros(n + 1, np.int32)
    affinities = np.zeros((n + 1, n), np.float32)
    cluster_count = 0
    for node in range(n):
        label = initial_labels[node]
        labels[node] = best_labels[node] = label
        sizes[label] += 1
        cluster_count = max(cluster_count, label + 1)
        for other in range(n):
            affinities[label, other] += weights[node, other]

    total_gain = 0.0
    best_total_gain = -np.inf
    for temperature in temperatures:
        for node in range(n):
            random_state = (random_state * LCG_MULTIPLIER + LCG_INCREMENT) & LCG_MASK
            source = labels[node]
            target = cluster_count
            best_affinity = np.float32(0.0 if sizes[source] > 1 else NO_AFFINITY)
            cluster = ((random_state >> 16) & 0xFFFF) * cluster_count >> 16  # a random start breaks ties uniformly
            for _ in range(cluster_count):
                cluster = cluster + 1 if cluster + 1 < cluster_count else 0
                if (affinities[cluster, node] > best_affinity) & (cluster != source):  # `&` saves a branch
                    target = cluster
                    best_affinity = affinities[cluster, node]
            gain = best_affinity - affinities[source, node]
            if gain < -max_loss_ratio * temperature:
                continue
            if gain < 0 and (random_state >> 32) * 2.0**-31 > np.exp(gain / temperature):  # Metropolis criterion
                continue

            for other in range(n):  # two loops, so that each vectorizes
                affinities[source, other] -= weights[node, other]
            for other in range(n):
                affinities[target, other] += weights[node, other]
            labels[node] = target
            cluster_count += target == cluster_count
            sizes[target] += 1
            sizes[source] -= 1
            if not sizes[source]:  # the last cluster takes the free label
                cluster_count -= 1
                sizes[source] = sizes[cluster_count]
                sizes[cluster_count] = 0
                for other in range(n):
                    affinities[source, other] = affinities[cluster_count, other]
                    affinities[cluster_count, other] = 0.0
                for other in range(n):
                    labels[other] = source if labels[other] == cluster_count else labels[other]
            total_gain += gain
            if return_best and total_gain > best_total_gain + min_improvement:
                best_total_gain = total_gain
                for other in range(n):
                    best_labels[other] = labels[other]
    return best_labels if return_best else labels
