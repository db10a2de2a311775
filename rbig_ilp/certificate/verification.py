"""`rbig_ilp.verify`: checking a certificate against an input and its problem options, without importing the solver."""

from typing import Any

from rbig_ilp.certificate.checker import verifier
from rbig_ilp.certificate.checker.verifier import VerificationResult
from rbig_ilp.certificate.format import require_valid
from rbig_ilp.formats.problem_loader import load_problem
from rbig_ilp.model.keywords import expand_option_keywords
from rbig_ilp.model.options import ProblemOptions
from rbig_ilp.model.partition import compare_partitions
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.runtime.paths import StrPath


@expand_option_keywords
def verify(
    data: Any,
    certificate: StrPath,
    *,
    problem_options: ProblemOptions = ProblemOptions(),
    read_options: ReadOptions = ReadOptions(),
) -> VerificationResult:
    """Check in exact arithmetic that a certificate proves its claim. Pass the same options as to `solve`.

    Parameters
    ----------
    data
        The input that was solved, in any form that `solve` accepts.
    certificate
        The path of the certificate that `solve` wrote.

    Returns
    -------
    VerificationResult
        The certified `labels`, and their `cost` and the `lower_bound` as exact fractions.

    Raises
    ------
    Rejected
        If the claim does not follow from the certificate.
    InputError
        If the input or the certificate cannot be read.
    """
    problem = load_problem(data, read_options, problem_options)
    result = verifier.verify(problem.instance, certificate, source_ids=problem.source_ids)
    modularity = problem.modularity
    if modularity and modularity.scaled_resolution:
        # The instance omits the pairs between connected components, so its cost does not include joining them.
        has_edges = modularity.degrees > 0
        joined_pair_count = compare_partitions(result.labels[has_edges], modularity.components[has_edges]).false
        require_valid(
            not joined_pair_count, "a cluster joins separate components of the network, which its claimed cost omits"
        )
    return result
