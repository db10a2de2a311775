"""The tuning parameters of the posteriors. Constants of compiled kernels are in their own modules."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CoefficientPrior:
    """A Gaussian prior on the coefficients of `agglomeration.FEATURE_NAMES`.

    Attributes
    ----------
    means, standard_deviations
        One entry per feature. Those of the two weight features are multiplied by the scale of the weights.
    relative_scale_deviation
        The standard deviation of a common factor on the coefficients of both weight features.
    """

    means: tuple[float, ...]
    standard_deviations: tuple[float, ...]
    relative_scale_deviation: float


@dataclass(frozen=True)
class AgglomerativeParameters:
    """The parameters of `AgglomerativePosterior`. Evidence and margins are in log odds.

    Attributes
    ----------
    calibrated_prior
        The hypothesis that the weights are calibrated log odds.
    ranking_prior
        The hypothesis that the weights only rank the pairs, and that large clusters attract more members.
    calibrated_log_odds
        The prior log odds of the first hypothesis against the second.
    typical_log_odds
        The root mean square to which the ranking prior scales the weights. For weights that are not declared as
        log odds, the calibrated prior uses half of it.
    min_error_rate
        The lowest error rate of a training example: even a hard answer concerns only one member of each cluster.
    pseudo_observation_quantile, pseudo_observation_count
        A pair at this quantile of the positive weights counts as this many yes answers, so that one wrong answer
        cannot discredit all high weights.
    min_pseudo_observation_weight
        That pair counts only if its weight is at least this fraction of the root mean square weight.
    hard_yes_evidence, hard_no_evidence
        The evidence of a hard answer. Two clusters with both kinds between them merge, and the solver then separates
        the cannot-linked members.
    unsolicited_yes_evidence
        The total evidence of all must-links between two initial clusters that the strategy did not ask for. It is
        finite because they may concern one misplaced member.
    max_context_evidence
        The limit on the absolute evidence that is stored with an answer.
    initial_margin, margin_answer_count
        The match probabilities favour the optimum of the input weights by a margin, because one wrong merge causes
        further ones. It decays quadratically to 0 over this many training answers, and does not affect the gains.
    unsure_discount
        The factor on the gain of a decision for each unsure answer about it.
    min_membership_score
        Added to each node's membership probability, so that every candidate edge can represent its decision.
    confirmation_bonus
        The relative increase of a node's score per yes answer, which breaks ties in favour of confirmed nodes.
    block_edge_count
        The number of edges per block; a block's arrays should fit into the CPU cache.
    """

    calibrated_prior: CoefficientPrior = CoefficientPrior(
        means=(0, 1, 0, 0, 0, 0, 1),
        standard_deviations=(0.4, 0.1, 0.1, 0.15, 0.15, 0.2, 0.4),
        relative_scale_deviation=0.2,
    )
    ranking_prior: CoefficientPrior = CoefficientPrior(
        means=(-1.5, 0.5, 0.5, 0.7, -0.3, 0.5, 0),
        standard_deviations=(2.5, 0.25, 0.25, 0.4, 0.4, 0.4, 0.7),
        relative_scale_deviation=0.5,
    )
    calibrated_log_odds: float = 1.0
    typical_log_odds: float = 5.0
    min_error_rate: float = 0.01
    pseudo_observation_quantile: float = 0.95
    pseudo_observation_count: float = 20.0
    min_pseudo_observation_weight: float = 0.5
    hard_yes_evidence: float = 1e12
    hard_no_evidence: float = -1e3
    unsolicited_yes_evidence: float = 4.0
    max_context_evidence: float = 50.0
    initial_margin: float = 3.0
    margin_answer_count: int = 40
    unsure_discount: float = 0.5
    min_membership_score: float = 1e-9
    confirmation_bonus: float = 1e-3
    block_edge_count: int = 8192


@dataclass(frozen=True)
class GibbsParameters:
    """The parameters of `GibbsPosterior`.

    Attributes
    ----------
    calibration_bin_count
        The number of quantile bins of the weights to which the calibration is fitted.
    calibration_deviation
        The prior standard deviation of each calibration coefficient around the identity.
    probability_margin
        Input probabilities are clipped to this distance from 0 and 1.
    binary_probability_margin
        The same, if all input probabilities are 0 or 1 and so say nothing about their reliability.
    burn_in_rounds, burn_in_sweeps
        The number of rounds that refit the calibration and the size prior, and the sweeps in each.
    sample_count
        The number of sweeps, one sample each, from which probabilities and gains are estimated.
    size_prior_exponents
        The candidate values of g in the size prior a + g ln (s - 1)!.
    max_evidence
        The limit on the absolute log odds of the answers about one edge; a cannot-link has the negative limit.
    max_scored_edges
        The number of edges to which candidates and affected edges are each subsampled.
    candidate_pool_size
        The number of candidates of highest variance from which that subsample is taken.
    fallback_gain_scale
        The factor on |input probability - posterior probability|, which ranks the edges on which all samples agree.
    """

    calibration_bin_count: int = 48
    calibration_deviation: float = 0.3
    probability_margin: float = 1e-6
    binary_probability_margin: float = 0.25
    burn_in_rounds: int = 5
    burn_in_sweeps: int = 8
    sample_count: int = 128
    size_prior_exponents: tuple[float, ...] = (-1, 0, 0.5, 1)
    max_evidence: float = 1e4
    max_scored_edges: int = 1500
    candidate_pool_size: int = 6000
    fallback_gain_scale: float = 1e-6


@dataclass(frozen=True)
class NewtonParameters:
    """The parameters of the logistic fit. A step's length is the largest change of any example's log odds.

    Attributes
    ----------
    max_iterations
        The iteration limit.
    max_step_length
        Longer steps are scaled down to this length.
    tolerance
        The fit stops at a step shorter than this.
    probability_margin
        Predicted probabilities are clipped to this distance from 0 and 1.
    """

    max_iterations: int = 40
    max_step_length: float = 3.0
    tolerance: float = 0.02
    probability_margin: float = 1e-9
