"""The explicit queue of the open nodes of one search."""

from dataclasses import dataclass

from rbig_ilp.solver.tree.expansions import Branching, Decomposition
from rbig_ilp.solver.tree.node import TreeNode


@dataclass(eq=False)
class QueueEntry:
    """An open node, and the expansion whose child it waits for."""

    node: TreeNode
    expansion: Branching | Decomposition | None = None


class NodeQueue:
    """Last in, first out, so that each entry is the parent of the next. It can be pickled between two steps.

    The order is depth-first because a certificate nests its proofs, and because a child inherits its warm start.
    """

    def __init__(self, root: TreeNode) -> None:
        self.root = root
        self._entries = [QueueEntry(root)]

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def current(self) -> QueueEntry:
        return self._entries[-1]

    def push(self, node: TreeNode) -> None:
        self._entries.append(QueueEntry(node))

    def pop(self) -> TreeNode:
        return self._entries.pop().node
