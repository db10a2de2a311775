"""From the file to the clusters, for ids and rows that are easily misread."""

import pytest

import rbig_ilp

PAIRS = "left,right,probability;"


@pytest.mark.parametrize(
    ("content", "options", "clusters"),
    [
        (PAIRS + "007,NA,0.9;7,NA,0.1", {}, [{"007", "NA"}, {"7"}]),
        ("source_dataset_l,unique_id_l,source_dataset_r,unique_id_r,probability;A,1,B,1,0.9", {}, [{"A:1", "B:1"}]),
        (PAIRS + "a,b,0.9", {"nodes": list("abcd")}, [{"a", "b"}, {"c"}, {"d"}]),
        (PAIRS + "a,b,0.7;a,b,0.7;b,c,0.8;a,c,0.01", {}, [{"a"}, {"b", "c"}]),
        ("*Vertices 3;*Edges;1 2 1", {}, [{"1", "2"}, {"3"}]),
        ('*Vertices 3;*Arcs :1 "p";1 2 1;*Arcs :2 "q";2 3 -1', {}, [{"1", "2"}, {"3"}]),
    ],
)
def test_the_clusters_are_those_that_the_file_means(write_input, content, options, clusters):
    result = rbig_ilp.solve(rbig_ilp.read(write_input(content.replace(";", "\n")), **options), threads=1)
    found = {}
    for node, label in zip(result.nodes, result.labels, strict=True):
        found.setdefault(label, set()).add(node)
    assert sorted(found.values(), key=min) == clusters
