"""What common libraries write with their default settings is read as the same instance, or rejected."""

from itertools import combinations

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from rbig_ilp.errors import InputError
from rbig_ilp.formats import as_instance, read

SEED_COUNT = 40


def generate_graph(seed):
    rng = np.random.default_rng(seed)
    graph = nx.empty_graph(int(rng.choice([2, 3, 3, 4, 4, 5, 12])))
    for u, v in combinations(graph, 2):
        if rng.random() < 0.7 or v == u + 1:
            weight = rng.choice([-2, -1, 1, 2, 3]) if seed % 2 else rng.normal() * 10.0 ** rng.integers(-7, 7)
            graph.add_edge(u, v, weight=weight.item())
    return graph


def to_igraph(graph):
    result = igraph.Graph.from_networkx(graph)
    del result.vs["_nx_name"]
    result.vs["name"] = list(map(str, graph))
    return result


def to_rows(graph):
    return list(graph.edges(data="weight"))


WRITERS = {
    "networkx.edgelist": nx.write_edgelist,
    "networkx.weighted_edgelist": nx.write_weighted_edgelist,
    "networkx.adjlist": nx.write_adjlist,
    "networkx.multiline_adjlist": nx.write_multiline_adjlist,
    "networkx.gml": nx.write_gml,
    "networkx.graphml": nx.write_graphml,
    "networkx.gexf": nx.write_gexf,
    "networkx.net": nx.write_pajek,
    "igraph.gml": lambda graph, path: to_igraph(graph).write_gml(path),
    "igraph.graphml": lambda graph, path: to_igraph(graph).write_graphml(path),
    "igraph.ncol": lambda graph, path: to_igraph(graph).write_ncol(path),
    "igraph.lgl": lambda graph, path: to_igraph(graph).write_lgl(path),
    "igraph.net": lambda graph, path: to_igraph(graph).write_pajek(path),
    "igraph.dot": lambda graph, path: to_igraph(graph).write_dot(path),
    "igraph.leda": lambda graph, path: to_igraph(graph).write_leda(path),
    "pandas_edges.csv": lambda graph, path: nx.to_pandas_edgelist(graph).to_csv(path),
    "pandas_unnamed.csv": lambda graph, path: pd.DataFrame(to_rows(graph)).to_csv(path),
    "pandas_no_index.csv": lambda graph, path: pd.DataFrame(to_rows(graph)).to_csv(path, index=False),
    "pandas_matrix.csv": lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path),
    "pandas_edges.json": lambda graph, path: nx.to_pandas_edgelist(graph).to_json(path),
    "scipy_sparse.mtx": lambda graph, path: io.mmwrite(path, nx.to_scipy_sparse_array(graph)),
    "scipy_triangle.mtx": lambda graph, path: io.mmwrite(path, sparse.triu(nx.to_scipy_sparse_array(graph))),
    "scipy_dense.mtx": lambda graph, path: io.mmwrite(path, nx.to_numpy_array(graph)),
    "numpy_edges.txt": lambda graph, path: np.savetxt(path, to_rows(graph)),
    "numpy_matrix.txt": lambda graph, path: np.savetxt(path, nx.to_numpy_array(graph)),
    "numpy_triangle.txt": lambda graph, path: np.savetxt(path, np.triu(nx.to_numpy_array(graph))),
    "numpy_matrix.npy": lambda graph, path: np.save(path, nx.to_numpy_array(graph)),
}
UNSUPPORTED = ("adjlist", "lgl", "dot", "leda", "json", "npy")
CONVERTERS = [
    to_igraph,
    nx.to_numpy_array,
    nx.to_scipy_sparse_array,
    nx.to_pandas_edgelist,
    nx.to_pandas_adjacency,
    lambda graph: (np.array(graph.edges), [weight for _, _, weight in to_rows(graph)]),
]


def check_same_instance(instance, graph):
    expected = nx.to_numpy_array(graph)
    matrix = np.zeros((instance.n, instance.n))
    matrix[instance.u, instance.v] = matrix[instance.v, instance.u] = instance.w
    np.testing.assert_allclose(matrix, expected, rtol=1e-13)


@pytest.mark.parametrize("name", WRITERS)
def test_a_written_graph_is_read_back_or_rejected(tmp_path, name):
    read_count = 0
    for seed in range(SEED_COUNT):
        graph = generate_graph(seed)
        WRITERS[name](graph, path := str(tmp_path / name))
        try:
            instance = read(path)
        except InputError as error:
            assert error.hint
            continue
        check_same_instance(instance, graph)
        read_count += 1
    if name.endswith(UNSUPPORTED):
        assert read_count == 0
    elif name != "pandas_no_index.csv":  # its header 0,1,2 is also an edge
        assert read_count > SEED_COUNT / 2


@pytest.mark.parametrize("convert", CONVERTERS)
def test_a_converted_graph_is_the_same_instance(convert):
    for seed in range(SEED_COUNT):
        graph = generate_graph(seed)
        check_same_instance(as_instance(convert(graph)), graph)
