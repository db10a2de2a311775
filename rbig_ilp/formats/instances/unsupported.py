"""Known formats that are not read. They are named, so that none is misread as a table."""

import re

from rbig_ilp.errors import InputError
from rbig_ilp.formats.text import InputFile, InputText

_HINT = 'Convert it to an edge list or GraphML, or set `format="table"` if it is a table.'
_FIRST_LINE_PATTERNS = {
    "the UCINET DL format": r"dl(\s*$|[\s,]+(n|nr|nc|nm|format)\s*=|\s+n\s+\d+\s*$)",
    "the Graphviz DOT format": r"(strict\s+)?(di)?graph\b[^,;\t]*\{",
    "the LEDA format": r"LEDA\.GRAPH",
    "the VNA format": r"\*(node|tie) data",
    "the Tulip format": r"\(tlp\s",
    "the graph6 or sparse6 format": r">>(graph|sparse)6<<",
    "the lifted multicut format": r"LIFTED(\s+MULTICUT)?$",
    "JSON": r'[\[{]\s*$|(\[\s*)?\{\s*"[^"]*"\s*:|\[\s*\[',
    "XML other than GraphML and GEXF": r"<\?xml|<!DOCTYPE|<html",
}
_NETWORKX_ADJACENCY_HEADER = re.compile(r"#.*\n# GMT .*\n#")
_LGL_SECTION = re.compile(r"^# (\S+)\r?$", re.MULTILINE)


def _is_lgl(text: InputText) -> bool:
    """In LGL, a line `# node` precedes the node's neighbors, which also name nodes of other such lines."""
    if not _LGL_SECTION.match(text.content) or len(text.head[0].split()) > 2:
        return False
    if text.suffix == ".lgl":
        return True
    sections = _LGL_SECTION.findall(text.content)
    return len(sections) > 1 and not set(sections).isdisjoint(line.split()[0] for line in text.iter_data_lines())


def reject_unsupported_text(text: InputText) -> None:
    names = [name for name, pattern in _FIRST_LINE_PATTERNS.items() if re.match(pattern, text.head[0], re.IGNORECASE)]
    if _NETWORKX_ADJACENCY_HEADER.match(text.content) or text.suffix == ".adjlist":
        names.append("networkx's adjacency list format")
    if _is_lgl(text):
        names.append("the LGL format")
    if names:
        raise InputError(f"the file is in {names[0]}, which is not supported", _HINT, text.path)


def reject_unsupported_binary(file: InputFile) -> None:
    if file.data.startswith(b"\x93NUMPY") or file.path.lower().endswith(".npz"):
        hint = "Load it in Python and pass the array, or save it as text or Matrix Market."
        raise InputError("the file is in NumPy's binary format, which is not supported for instances", hint, file.path)
