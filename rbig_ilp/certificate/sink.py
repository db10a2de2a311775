"""The interface through which a search reports its steps. docs/certificates.md defines each step."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from rbig_ilp.arrays import Int32Array
from rbig_ilp.model.result import Status


class CertificateSink:
    """The null implementation, which discards every step.

    Attributes
    ----------
    is_recording
        Whether steps are kept. The search then runs on one thread and uses only certifiable components.
    """

    is_recording = False

    def assume_cannot_links(self, links: Int32Array) -> None:
        """Declare cannot-links that a constraint handler derived. Every proof of their component applies them."""

    def discard_component(self, nodes: Int32Array) -> None:
        """Drop the earlier proofs on `nodes`, which were made without some of the assumed cannot-links."""

    def open_component(self, nodes: ArrayLike, exponent: int, cap: float) -> None:
        """Open a proof on the ascending `nodes`, with the weights trunc(ldexp(clip(w, -cap, cap), exponent))."""

    def record_merges(self, rows: ArrayLike) -> None:
        """Contract the edges in rows of (u, v, a, b), which some optimum keeps together."""

    def record_bound(
        self, packed_cuts: ArrayLike, duals: ArrayLike, joined: ArrayLike = (), separated: ArrayLike = ()
    ) -> None:
        """Bound the graph by cuts and their duals, then fix the node pairs `joined` and `separated` by reduced cost."""

    def open_branch(self, u: int, v: int) -> None:
        """Open a proof with u and v together. After it is closed, the current proof continues with them apart."""

    def record_split(self, parts: Sequence[ArrayLike]) -> None:
        """Announce one proof for each ascending array of nodes."""

    def close_proof(self) -> None:
        """Close the innermost proof."""

    def record_claim(self, labels: ArrayLike, cost: float, lower_bound: float, status: Status) -> None:
        """State the result. No step may follow."""
