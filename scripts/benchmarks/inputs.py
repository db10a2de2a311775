"""Seeded input generators, and the reader of labelled data sets. Edge weights are log odds unless stated."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from make_citations import BibliographyGenerator

from rbig_ilp import Instance, read
from rbig_ilp.arrays import Float64Array, Int64Array
from rbig_ilp.formats.labels import read_truth
from rbig_ilp.generators import GeneralizedModel, PlantedInstance, equal_clusters, planted
from rbig_ilp.model.pairs import enumerate_group_pairs


class EdgeList(NamedTuple):
    u: Int64Array
    v: Int64Array
    weights: Float64Array

    def build_instance(self, node_count: int) -> Instance:
        return Instance.from_pairs([str(node) for node in range(node_count)], self.u, self.v, self.weights)

    def write_probabilities(self, path: str) -> None:
        """Write a shuffled CSV table of match probabilities."""
        table = pl.DataFrame(
            {"left": self.u, "right": self.v, "probability": (1 / (1 + np.exp(-self.weights))).round(6)}
        )
        table = table.with_columns(pl.format("rec-{}", column).alias(column) for column in ("left", "right"))
        table.sample(fraction=1, shuffle=True, seed=0).write_csv(path)


def read_labelled_instance(directory: Path) -> PlantedInstance:
    """Read pairs.csv and truth.csv from `directory`."""
    instance = read(directory / "pairs.csv", nodes=directory / "truth.csv")
    return PlantedInstance(instance, read_truth(directory / "truth.csv", instance).labels[: instance.n])


def generate_small_components(record_count: int) -> tuple[EdgeList, Int64Array]:
    """Return cliques of 7 to 14 records and the true labels. A tenth contain two entities and conflicting weights."""
    rng = np.random.default_rng(0)
    component = np.repeat(np.arange(record_count), rng.integers(7, 15, record_count))[:record_count]
    u, v = enumerate_group_pairs(np.arange(record_count), component).T.astype(np.int64)
    has_conflicts = (rng.random(record_count) < 0.1)[component]
    entity = rng.integers(0, 2, record_count)
    weights = rng.normal(np.where(entity[u] == entity[v], 2, -2), 2)
    weights = np.where(has_conflicts[u], weights, np.abs(weights) + 0.1)
    return EdgeList(u, v, weights), 2 * component + entity * has_conflicts


def generate_records(record_count: int) -> PlantedInstance:
    """Return `generate_small_components` in a random node order, since real ids are not sorted by cluster."""
    edges, truth = generate_small_components(record_count)
    permutation = np.random.default_rng(0).permutation(record_count)
    node_ids = [f"rec-{node}" for node in range(record_count)]
    instance = Instance.from_pairs(node_ids, permutation[edges.u], permutation[edges.v], edges.weights.round(4))
    return PlantedInstance(instance, truth[np.argsort(permutation)])


def generate_blocked_records(record_count: int) -> PlantedInstance:
    """Return cliques of 2 to 10 records, each with up to three entities and noisy weights."""
    rng = np.random.default_rng(0)
    block = np.repeat(np.arange(record_count), rng.integers(2, 11, record_count))[:record_count]
    truth = 3 * block + rng.integers(0, 3, record_count)
    pairs_by_offset = [[np.arange(record_count - offset), np.arange(offset, record_count)] for offset in range(1, 10)]
    pairs = np.concatenate(pairs_by_offset, axis=1)
    u, v = pairs[:, block[pairs[0]] == block[pairs[1]]]
    weights = rng.normal(np.where(truth[u] == truth[v], 3.0, -3.0), 2.5)
    return PlantedInstance(EdgeList(u, v, weights).build_instance(record_count), truth)


def add_giant_component(edges: EdgeList, node_count: int) -> EdgeList:
    """Append a random graph of mean degree 10 with random signs, on `node_count` new nodes."""
    rng = np.random.default_rng(1)
    endpoints = np.sort(rng.integers(0, node_count, (5 * node_count, 2)), axis=1)
    u, v = np.unique(endpoints[endpoints[:, 0] < endpoints[:, 1]], axis=0).T + edges.v.max() + 1
    return EdgeList(np.append(edges.u, u), np.append(edges.v, v), np.append(edges.weights, rng.normal(0.5, 2, len(u))))


def generate_bipartite_records(record_count: int) -> EdgeList:
    """Give each record of one table its match in the other, and four weaker candidates that connect the graph."""
    rng = np.random.default_rng(2)
    table_size = record_count // 2
    u = np.repeat(np.arange(table_size), 5)
    offsets = np.tile([0, 1, 7, 31, 211], table_size) * np.repeat(rng.integers(1, 20, table_size), 5)
    return EdgeList(u, table_size + (u + offsets) % table_size, rng.normal(np.where(offsets == 0, 4, -0.5), 2))


def compute_node_count(pair_count: int) -> int:
    """Return the order of the complete graph with about `pair_count` edges."""
    return round(0.5 + math.sqrt(2 * pair_count))


def generate_complete_graph(pair_count: int, seed: int = 0, flip_probability: float = 0.05) -> PlantedInstance:
    """Return five planted clusters with weights of ±1, each of which has the wrong sign with `flip_probability`."""
    model = GeneralizedModel(1 - 2 * flip_probability, 2 * flip_probability - 1)
    return planted(equal_clusters(compute_node_count(pair_count), 5), model, seed=seed)


def generate_feature_table(pair_count: int) -> pl.DataFrame:
    """Return labelled pairs with 12 features."""
    rng = np.random.default_rng(0)
    features = {f"x{index}": rng.random(pair_count).round(6) for index in range(12)}
    log_odds = sum(rng.normal(0, 3) * (values - 0.5) for values in features.values())
    is_cut = log_odds + rng.logistic(size=pair_count) > -2
    left, offset = np.divmod(np.arange(pair_count), 10)
    return pl.DataFrame({"left": left, "right": left + offset + 1, **features, "cut": is_cut.astype(int)})


def generate_citations(name_count: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return about 35 citations per name, labelled for the first two names only, and documents that list them."""
    generator = BibliographyGenerator(0)
    citations = []
    documents = []
    for index in range(name_count):
        family_name = "".join(chr(ord("a") + int(digit)) * 2 for digit in f"{index:04}").title()
        block_citations, block_documents = generator.draw_block(family_name)
        citations += [citation if index < 2 else citation._replace(person="") for citation in block_citations]
        documents += block_documents
    citation_table = pl.DataFrame(citations).drop("id").with_row_index("id")
    return citation_table, pl.DataFrame({"text": documents}).with_row_index("id")
