"""The iterative branch-and-cut search that serves every engine.

A node presolves, solves its relaxation, fixes edges by reduced cost, and branches. The x = 1 branch contracts an edge
and the x = 0 branch forbids it, so every node is a plain, smaller multicut problem. Plugins only return proposals; this
package alone changes nodes, and it prunes only by exact integer bounds.

With several threads, the x = 0 branch is searched speculatively while the x = 1 branch runs. Its result is used only if
the cutoff has not changed meanwhile, so it equals that of a single thread.
"""

import copy
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rbig_ilp.graph.components import join_pairs
from rbig_ilp.graph.graph import INFINITE, compute_density
from rbig_ilp.runtime.cancellation import CancellationToken
from rbig_ilp.runtime.thread_pool import Task
from rbig_ilp.solver.context import SolveContext
from rbig_ilp.solver.heuristics.base import HeuristicTiming
from rbig_ilp.solver.presolve.base import Merge, OptimalSolution, Presolver
from rbig_ilp.solver.presolve.blocks import BlockDecomposition
from rbig_ilp.solver.relaxations.base import NodeResult, Relaxation
from rbig_ilp.solver.tree.branching import find_orbit
from rbig_ilp.solver.tree.expansions import Branching, Decomposition
from rbig_ilp.solver.tree.node import ProgressOffsets, TreeNode
from rbig_ilp.solver.tree.node_queue import NodeQueue, QueueEntry
from rbig_ilp.solver.tree.reduced_cost_fixing import fix_by_reduced_cost


class _Speculation(NamedTuple):
    task: Task[TreeNode]
    token: CancellationToken


class BranchAndCut:
    """Searches the tree below one node on the calling thread."""

    def __init__(self, root: TreeNode, relaxation: Relaxation, context: SolveContext) -> None:
        self.queue = NodeQueue(root)
        self._relaxation = relaxation
        self._context = context
        self._speculations: dict[Branching, _Speculation] = {}

    def solve(self) -> None:
        """Search until the root is solved or the token expires. The root then has an incumbent and a valid bound."""
        root = self.queue.root
        if root.graph.m >= self._context.parameters.initial_solution.large_edge_count:
            # A limit may well end the search of a large graph before presolve does, so the heuristics come first.
            for presolver in self._context.presolvers:
                if presolver.solves_large_graphs:
                    self._run_presolver(root, presolver)
            if not root.is_closed:
                self._find_initial_solution(root)
        self._finish_node(self._explore())

    def _find_initial_solution(self, node: TreeNode) -> None:
        """Give `node` an incumbent, even if the token has expired."""
        result = NodeResult(node, self._context)
        result.run_heuristics(HeuristicTiming.INITIAL)
        if result.best_labels is None:
            result.try_solution(np.arange(node.graph.n, dtype=np.int32))
        self._apply_result(node, result)

    def _explore(self) -> TreeNode:
        while True:
            if (child := self._process(self.queue.current)) is not None:
                self.queue.push(child)
                continue
            node = self.queue.pop()
            if not self.queue:
                return node
            self._finish_node(node)
            self._collect_child(self.queue.current, node)

    def _should_continue(self, node: TreeNode) -> bool:
        return node.is_open and not self._context.token.poll_should_stop()

    def _process(self, entry: QueueEntry) -> TreeNode | None:
        """Work on a node until it needs a child, which is returned, or until it is done."""
        node = entry.node
        if isinstance(entry.expansion, Decomposition):
            return self._create_part_child(node, entry.expansion)
        while self._should_continue(node):
            if node.subproblem.warm_start is None:
                if (blocks := self._presolve(node)) is not None:
                    return self._decompose(entry, blocks)
                if not self._should_continue(node):
                    break
                self._prepare(node)
            self._context.statistics.node_count += 1
            result = self._relaxation.solve(node, self._context)
            self._apply_result(node, result)
            node.needs_presolve = result.needs_restart
            if not result.needs_restart and self._should_continue(node) and not self._strengthen(node):
                return self._branch(entry) if self._should_continue(node) else None
        return None

    def _finish_node(self, node: TreeNode) -> None:
        if node.is_root and node.best_cost == INFINITE and node.local_lower_bound < node.cutoff:
            self._find_initial_solution(node)
        self._report_progress(node)
        self._context.certificate.close_proof()

    def _report_progress(self, node: TreeNode, local_lower_bound: int = 0) -> None:
        if self._context.on_progress:
            self._context.on_progress(*node.compute_progress(INFINITE, local_lower_bound))

    def _presolve(self, node: TreeNode) -> BlockDecomposition | None:
        for presolver in self._context.presolvers:
            is_due = node.needs_presolve or presolver.runs_at_every_node
            if is_due and (blocks := self._run_presolver(node, presolver)) is not None:
                return blocks
        return None

    def _run_presolver(self, node: TreeNode, presolver: Presolver) -> BlockDecomposition | None:
        context = self._context
        while self._should_continue(node):
            graph = node.graph
            reduction = presolver.apply(graph, context.parameters, context.token)
            if isinstance(reduction, OptimalSolution):
                cost = graph.compute_cost(reduction.labels)
                node.update_incumbent(node.offset + cost, reduction.labels, node.node_map)
                node.update_lower_bound(node.offset + cost - math.floor(min(node.gap, reduction.tolerance) * cost))
                node.is_closed = True
                return None
            if not isinstance(reduction, Merge):
                return reduction
            context.certificate.record_merges(reduction.rows)
            node.contract(reduction.groups)
            if graph.n - node.graph.n < max(context.parameters.tree.min_merge_fraction * graph.n, 1):
                break
        return None

    def _prepare(self, node: TreeNode) -> None:
        if compute_density(node.graph.n, node.graph.m) > self._context.parameters.tree.min_dense_density:
            node.replace_subproblem(node.subproblem.densify(), 0)
        if node.is_root and node.best_cost == INFINITE:
            self._find_initial_solution(node)

    def _apply_result(self, node: TreeNode, result: NodeResult) -> None:
        node.replace_subproblem(result.subproblem, 0)
        if result.best_labels is not None:
            node.update_incumbent(node.offset + result.best_cost, result.best_labels, node.node_map)
        if result.pruned_lower_bound < INFINITE:
            node.record_pruned_bound(node.offset + result.pruned_lower_bound)
        node.update_lower_bound(node.offset + result.lower_bound)
        if result.lagrangian_bound is not None:
            if not self._context.token.is_expired:
                node.store_root_cuts([result.subproblem.cuts])
            fix_by_reduced_cost(node, result.lagrangian_bound, self._context.certificate, self._should_continue(node))

    def _strengthen(self, node: TreeNode) -> bool:
        """Try to avoid branching; return whether there is a stronger relaxation to solve."""
        if node.subproblem.warm_start is not None:
            return False
        result = NodeResult(node, self._context)
        is_stronger = self._relaxation.strengthen(result, self._context)
        if not is_stronger and result.is_large_tree_expected():
            parameters = self._context.parameters.strengthening
            work_limit = min(
                parameters.heuristic_tree_work_fraction * result.estimate_tree_work(),
                parameters.max_heuristic_work_factor * result.subproblem.history.work,
            )
            result.run_heuristics(HeuristicTiming.BEFORE_BRANCHING, work_limit=work_limit)
        self._apply_result(node, result)
        return is_stronger

    def _select_branching_edge(self, node: TreeNode) -> int:
        for rule in self._context.branching_rules:
            if (edge := rule.select(node.graph, node.subproblem.x)) is not None:
                if not 0 <= edge < node.graph.m or node.graph.forbidden[edge]:
                    raise ValueError(f"{type(rule).__name__} selected the edge {edge}, which is not a free edge")
                return edge
        raise ValueError("no branching rule selected an edge")

    def _branch(self, entry: QueueEntry) -> TreeNode | None:
        node, graph = entry.node, entry.node.graph
        if graph.forbidden.all():
            node.try_solution(np.arange(graph.n, dtype=np.int32))
            node.is_closed = True
            return None
        edge = self._select_branching_edge(node)
        self._context.certificate.open_branch(graph.u[edge], graph.v[edge])
        subproblem = node.subproblem.update_history(has_branched=True)
        groups = join_pairs(graph.n, graph.u[edge : edge + 1], graph.v[edge : edge + 1])
        together_subproblem, together_offset = subproblem.contract(groups)
        uses_symmetry = not self._context.certificate.is_recording and subproblem.warm_start is None
        apart_edges = find_orbit(graph, edge) if uses_symmetry else np.array([edge])
        offset = node.offset + together_offset
        entry.expansion = branching = Branching(groups, offset, *subproblem.forbid_edges(apart_edges))
        progress_offsets = ProgressOffsets(node.progress_offsets.cost_offset + offset, 0, 0)
        child = node.create_child(
            together_subproblem, node.cutoff - offset, node.external_cost + offset, node.depth + 1, progress_offsets
        )
        if self._context.is_parallel:
            self._speculations[branching] = self._start_speculation(node, branching)
        return child

    def _start_speculation(self, node: TreeNode, branching: Branching) -> _Speculation:
        clone = copy.copy(node)
        clone.rng = copy.deepcopy(node.rng)
        clone.progress_offsets = node.progress_offsets._replace(bound_cap=0)  # its bound ignores the x = 1 side
        clone.replace_subproblem(branching.apart_subproblem, branching.apart_offset)
        token = CancellationToken(parent=self._context.token)

        def explore_clone() -> TreeNode:
            return BranchAndCut(clone, self._relaxation, replace(self._context, token=token))._explore()

        return _Speculation(self._context.pool.submit(explore_clone), token)

    def _collect_child(self, entry: QueueEntry, child: TreeNode) -> None:
        node, expansion = entry.node, entry.expansion
        assert expansion is not None
        expansion.collect_child(node, child)
        if isinstance(expansion, Branching):
            entry.expansion = None
            if not self._adopt_speculation(node, expansion, cutoff_changed=child.best_cost < INFINITE):
                node.replace_subproblem(expansion.apart_subproblem, expansion.apart_offset)

    def _adopt_speculation(self, node: TreeNode, branching: Branching, cutoff_changed: bool) -> bool:
        """Close `node` with the result of another thread's search of the x = 0 side, if that is usable."""
        speculation = self._speculations.pop(branching, None)
        pool, token = self._context.pool, self._context.token
        if speculation is None or pool.try_cancel(speculation.task):
            return False
        if cutoff_changed and not token.poll_should_stop():
            speculation.token.cancelled = True
            return False
        clone = pool.wait_for_result(speculation.task, token.poll_should_stop)
        node.update_incumbent(clone.best_cost, clone.best_labels)
        node.record_pruned_bound(clone.pruned_lower_bound)
        node.update_lower_bound(clone.local_lower_bound)
        node.is_closed = True
        return True

    def _decompose(self, entry: QueueEntry, blocks: BlockDecomposition) -> TreeNode | None:
        if self._context.certificate.is_recording:
            self._context.certificate.record_split([blocks.get_nodes(part) for part in range(blocks.part_count)])
        entry.expansion = Decomposition(entry.node, blocks, self._context.parameters.tree)
        return self._create_part_child(entry.node, entry.expansion)

    def _create_part_child(self, node: TreeNode, decomposition: Decomposition) -> TreeNode | None:
        self._report_progress(node, decomposition.lower_bound)
        part_count = decomposition.remaining_part_count
        if not part_count or decomposition.lower_bound >= node.cutoff:
            self._skip_proofs(part_count)
            decomposition.close_node(node)
            return None
        takes_all_parts = part_count > 1 and self._context.token.poll_should_stop()
        if takes_all_parts:
            self._skip_proofs(part_count - 1)
        return decomposition.create_child(node, takes_all_parts)

    def _skip_proofs(self, count: int) -> None:
        """Give `count` parts an empty proof, whose bound is 0."""
        for _ in range(count):
            self._context.certificate.close_proof()
