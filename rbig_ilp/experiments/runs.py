"""Running the query simulations of the studies."""

from collections.abc import Sequence

from rbig_ilp.generators import PlantedPartitionGenerator
from rbig_ilp.queries import OracleModel, Simulation, simulate


def run_simulation(
    generator: PlantedPartitionGenerator,
    strategies: Sequence[str],
    oracle: OracleModel,
    *,
    query_count: int,
    run_count: int,
    seed: int,
) -> Simulation:
    """Simulate to completion. An interruption raises, because a partial result would bias the study."""
    simulation = simulate(
        generator,
        strategies=strategies,
        oracle=oracle,
        budget=query_count,
        repeats=run_count,
        seed=seed * run_count,  # runs use consecutive seeds, so this keeps the ranges of different seeds disjoint
        threads=1,
    )
    if simulation.interrupted:
        raise KeyboardInterrupt
    return simulation
