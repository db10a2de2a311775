"""RAMA's multicut format: `MULTICUT`, then `u v w` with nodes from 0."""

from itertools import chain

from rbig_ilp.errors import InputError
from rbig_ilp.formats.edge_list import RawEdgeList, convert_node_numbers, make_numbered_ids
from rbig_ilp.formats.instances.numbered_edges import format_edges
from rbig_ilp.formats.spec import FormatSpec
from rbig_ilp.formats.text import InputText, write_lines
from rbig_ilp.model import limits
from rbig_ilp.model.instance import Instance
from rbig_ilp.model.read_options import ReadOptions
from rbig_ilp.runtime.paths import StrPath


def detect_multicut(text: InputText) -> bool:
    return text.head[0].upper() == "MULTICUT"


def read_multicut(text: InputText, options: ReadOptions) -> RawEdgeList:
    text.lines.parse_header("MULTICUT", "'MULTICUT'")
    body = text.lines[1:]
    try:
        rows = body.parse_rows("node node weight")
    except InputError:
        for row, line in enumerate(body.texts):
            if line.upper().startswith("LIFTED"):
                message = "a LIFTED section starts here, and lifted multicut is not supported"
                hint = "Remove this line to treat the lifted edges as ordinary edges, which is a different problem."
                raise body.make_error(row, message, hint) from None
        raise
    endpoints = convert_node_numbers(rows[:, :2], limits.MAX_NODES, 0, body)
    nodes = make_numbered_ids(int(endpoints.max(initial=-1)) + 1, 0)
    u, v = endpoints.T
    return RawEdgeList("multicut", text.path, nodes, u, v, rows[:, 2], body.numbers.__getitem__)


def write_multicut(instance: Instance, path: StrPath) -> None:
    last_node = instance.n - 1
    padding = [] if last_node in instance.v else [f"0 {last_node} 0"]  # only the highest number gives the node count
    write_lines(path, chain(["MULTICUT"], format_edges(instance, 0), padding))


FORMAT = FormatSpec("multicut", detect_multicut, read_multicut, write_multicut, first_node_number=0)
