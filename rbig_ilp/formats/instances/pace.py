"""PACE 2021 cluster editing: `p cep n m`, then one edge per line. Edges weigh 1 and all other pairs -1."""

import numpy as np

from rbig_ilp.errors import InputError
from rbig_ilp.formats.edge_list import RawEdgeList, convert_node_numbers, make_numbered_ids
from rbig_ilp.formats.instances.dimacs import DIMACS_COMMENT_PREFIXES, find_problem_line, is_standard_dimacs
from rbig_ilp.formats.instances.numbered_edges import check_edge_count
from rbig_ilp.formats.spec import FormatSpec
from rbig_ilp.formats.text import InputText, write_lines
from rbig_ilp.model import limits
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.runtime.paths import StrPath


def detect_pace(text: InputText) -> bool:
    return find_problem_line(text) is not None and not is_standard_dimacs(text)


def read_pace(text: InputText, options: ReadOptions) -> RawEdgeList:
    lines = text.split_lines(DIMACS_COMMENT_PREFIXES)
    node_count, edge_count = lines.parse_header(r"p \w+ # #", "'p cep NODES EDGES'")
    limits.check_complete_graph(node_count, "the PACE format", text.path, int(lines.numbers[0]))
    body = lines[1:]
    check_edge_count(lines, edge_count, len(body))
    u, v = convert_node_numbers(body.parse_rows("node node"), node_count, 1, body).T
    return RawEdgeList("pace", text.path, make_numbered_ids(node_count, 1), u, v, None, repeats=None, absent=-1.0)


def write_pace(instance: Instance, path: StrPath) -> None:
    if len(instance.w) != instance.n * (instance.n - 1) // 2 or (np.abs(instance.w) != 1).any():
        hint = "Choose another format; `absent=-1` completes an unweighted graph."
        raise InputError("in the PACE format every pair weighs 1 or -1, and here some do not", hint)
    edges = np.column_stack([instance.u, instance.v])[instance.w > 0] + 1
    write_lines(path, [f"p cep {instance.n} {len(edges)}", *(f"{u} {v}" for u, v in edges.tolist())])


FORMAT = FormatSpec("pace", detect_pace, read_pace, write_pace, suffixes=(".gr",), first_node_number=1)
