"""Generate docs/api.md from the docstrings: `python scripts/build_api_reference.py`.

The output must not depend on the version of Python or of a dependency. It therefore omits type annotations, members
inherited from other libraries, and the docstrings that Python generates for dataclasses and named tuples.
"""

import inspect
import re
import textwrap
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, get_args

REFERENCE_PATH = Path(__file__).resolve().parent.parent / "docs" / "api.md"
LINE_WIDTH = 120
INTRODUCTION = """# API reference

Generated from the docstrings by `python scripts/build_api_reference.py`; do not edit it. The type annotations are in
the source. [architecture.md](architecture.md) explains how to add a plugin. The plugin interfaces and
`SolverParameters` follow the solver's internals, and may change with them."""

# "module" selects all public names of a module, and "module:name" one of them. The classes of their option objects
# and return values are added automatically.
CHAPTERS = {
    "Top level": ["rbig_ilp", "rbig_ilp.model.result:Progress"],
    "Formats": ["rbig_ilp.formats", "rbig_ilp.formats.labels"],
    "Queries": ["rbig_ilp.queries"],
    "Node expansion": ["rbig_ilp.queries.expansion"],
    "Learning": ["rbig_ilp.learning"],
    "Generators": ["rbig_ilp.generators"],
    "Plots": ["rbig_ilp.plots:plot_matrix", "rbig_ilp.plots:plot_progress"],
    "Theory": ["rbig_ilp.theory"],
    "Coreference and experiments": ["rbig_ilp.coreference", "rbig_ilp.experiments"],
    "Plugin interfaces": [
        "rbig_ilp.solver.plugins",
        "rbig_ilp.solver.parameters",
        "rbig_ilp.solver.separators.base",
        "rbig_ilp.solver.heuristics.base",
        "rbig_ilp.solver.presolve.base",
        "rbig_ilp.solver.tree.branching:BranchingRule",
        "rbig_ilp.solver.engines",
        "rbig_ilp.solver.relaxations.base",
        "rbig_ilp.solver.constraints.base",
        "rbig_ilp.graph.graph:Graph",
        "rbig_ilp.runtime.cancellation:CancellationToken",
        "rbig_ilp.formats.registry",
        "rbig_ilp.queries.strategies.base:BaseStrategy",
    ],
}

_SECTION_HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
_LIST_SECTIONS = ("Parameters", "Attributes", "Returns", "Yields", "Raises")

QualifiedNames = dict[Any, str]


def is_project_definition(value: Any) -> bool:
    """Return whether `value` is a class or function that rbig_ilp defines."""
    is_definition = inspect.isclass(value) or inspect.isfunction(value)
    return is_definition and value.__module__.startswith("rbig_ilp.")


def iterate_selected_definitions(selector: str) -> Iterator[tuple[str, Any]]:
    """Yield the qualified name and the value of each class and function that an entry of `CHAPTERS` selects."""
    module_name, _, selected_name = selector.partition(":")
    module = import_module(module_name)
    if selected_name:
        names = [selected_name]
    elif hasattr(module, "__all__"):
        names = sorted({*module.__all__, *(dir(module) if "__dir__" in vars(module) else ())}, key=str.lower)
    else:
        names = [name for name, value in vars(module).items() if getattr(value, "__module__", None) == module_name]
    for name in names:
        if not name.startswith("_") and is_project_definition(getattr(module, name)):
            yield f"{module_name}.{name}", getattr(module, name)


def get_constructor(cls: type) -> Any:
    """Return the `__init__` of `cls` if rbig_ilp defines it, the `__new__` of a named tuple, or else None."""
    if hasattr(cls, "_fields"):
        return cls.__new__
    constructor = inspect.getattr_static(cls, "__init__")
    return constructor if is_project_definition(constructor) else None


def find_option_classes(function: Any) -> dict[str, type]:
    """Return the class of each parameter that `expand_option_keywords` has expanded into keywords."""
    if not hasattr(function, "__signature__"):
        return {}
    parameters = inspect.signature(inspect.unwrap(function)).parameters
    return {name: type(parameter.default) for name, parameter in parameters.items() if is_dataclass(parameter.default)}


def find_related_classes(definition: Any) -> list[type]:
    """Return the classes of the option objects and of the return value of a function or constructor."""
    function = get_constructor(definition) if inspect.isclass(definition) else definition
    if function is None:
        return []
    return_type = inspect.signature(function).return_annotation
    candidates = [*find_option_classes(function).values(), return_type, *get_args(return_type)]
    return [candidate for candidate in candidates if is_project_definition(candidate)]


def collect_definitions() -> tuple[dict[str, list[Any]], QualifiedNames]:
    """Return the definitions of each chapter, and the name of each. A re-exported one appears once."""
    chapters: dict[str, list[Any]] = {title: [] for title in CHAPTERS}
    names: QualifiedNames = {}
    for title, selectors in CHAPTERS.items():
        for selector in selectors:
            for name, definition in iterate_selected_definitions(selector):
                if definition not in names:
                    names[definition] = name
                    chapters[title].append(definition)
    for definitions in chapters.values():
        for definition in list(definitions):
            for related_class in find_related_classes(definition):
                if related_class not in names:
                    names[related_class] = f"{related_class.__module__}.{related_class.__name__}"
                    definitions.append(related_class)
    return chapters, names


def collect_members(cls: type, names: QualifiedNames) -> dict[str, Any]:
    """Return the public methods and properties of `cls`, except those that a base class in `names` describes."""
    members: dict[str, Any] = {}
    for owner in filter(is_project_definition, reversed(cls.__mro__)):
        for name, member in vars(owner).items():
            is_method = inspect.isfunction(member) or isinstance(member, classmethod | staticmethod)
            is_public = not name.startswith("_") or name == "__call__"
            if not is_public or not (is_method or isinstance(member, property | cached_property)):
                continue
            is_inherited = any(base in names and hasattr(base, name) for base in cls.__mro__[1:])
            is_described_here = owner is cls and member.__doc__
            if is_described_here or not is_inherited:
                members[name] = member if member.__doc__ else members.get(name, member)
    return members


def get_docstring(definition: Any) -> str:
    """Return the docstring as it stands in the source, or an empty string."""
    docstring = inspect.cleandoc(inspect.unwrap(definition).__doc__ or "")
    is_generated = inspect.isclass(definition) and docstring.startswith(f"{definition.__name__}(")
    return "" if is_generated else docstring


def format_link(title: str, heading: str) -> str:
    anchor = heading.lower().replace(".", "").replace(" ", "-")
    return f"[{title}](#{anchor})"


def format_default(value: Any) -> str:
    if value is None or type(value) in (bool, int, float, str):
        return repr(value)
    if isinstance(value, tuple) and all(type(item) in (int, float, str) for item in value):
        return repr(value)
    return "..."


def format_signature(name: str, function: Any) -> str:
    """Return the signature as it is declared, without annotations and without `self` or `cls`."""
    entries: list[str] = []
    for parameter in inspect.signature(inspect.unwrap(function)).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and not any(entry.startswith("*") for entry in entries):
            entries.append("*")
        entry = str(parameter.replace(annotation=parameter.empty, default=parameter.empty))
        if parameter.default is not parameter.empty:
            entry += f"={format_default(parameter.default)}"
        if parameter.name not in ("self", "cls", "_cls"):
            entries.append(entry)
    return f"{name}({', '.join(entries)})"


def format_entries(section: str) -> list[str]:
    """Return one list item for each entry of a NumPy-style section: a term and its indented description."""
    items = []
    for entry in re.split(r"\n(?=\S)", section.strip()):
        term, _, description = entry.partition("\n")
        items.append(f"- `{term.partition(' : ')[0]}`: {' '.join(description.split())}".removesuffix(": "))
    return items


def format_option_entries(function: Any, names: QualifiedNames) -> list[str]:
    """Return one list item for each option object of `function`, with the keywords that derive from it."""
    items = []
    for name, option_class in find_option_classes(function).items():
        declared_parameters = inspect.signature(inspect.unwrap(function)).parameters
        keywords = [f"`{field.name}`" for field in fields(option_class) if field.name not in declared_parameters]
        class_name = option_class.__name__
        link = format_link(class_name, names[option_class]) if option_class in names else f"`{class_name}`"
        items.append(f"- `{name}`: {link}, or the keywords {', '.join(keywords)}.")
    return items


def format_docstring(docstring: str, option_entries: list[str]) -> list[str]:
    """Convert a NumPy-style docstring to Markdown blocks, with `option_entries` appended to its parameters."""
    description, *titles_and_bodies = _SECTION_HEADING.split(docstring)
    sections = dict(zip(titles_and_bodies[::2], titles_and_bodies[1::2], strict=True))
    if option_entries:
        sections = {"Parameters": ""} | sections
    blocks = [description.strip()]
    for title, body in sections.items():
        if title not in _LIST_SECTIONS:
            blocks += [f"{title}:", textwrap.indent(body.strip(), "    " if title == "Examples" else "")]
            continue
        items = format_entries(body) if body else []
        if title == "Parameters":
            items += option_entries
        if len(items) == 1 and title not in ("Parameters", "Attributes"):
            blocks.append(f"{title} {items[0].removeprefix('- ')}")
        else:
            blocks.append("\n".join([f"{title}:", *items]))
    return [block for block in blocks if block]


def format_member(cls: type, name: str, member: Any, names: QualifiedNames) -> str:
    if isinstance(member, property | cached_property):
        label = name
        blocks = format_docstring(inspect.cleandoc(member.__doc__ or ""), [])
    else:
        function = getattr(member, "__func__", member)
        label = format_signature(name if function is member else f"{cls.__name__}.{name}", function)
        blocks = format_docstring(get_docstring(function), format_option_entries(function, names))
    description = textwrap.indent("\n\n".join(blocks), "  ").lstrip()
    return f"- **`{label}`** {description}".rstrip()


def format_definition(definition: Any, names: QualifiedNames) -> list[str]:
    """Return the Markdown blocks of one class or function."""
    blocks = [f"### {names[definition]}"]
    is_class = inspect.isclass(definition)
    function = get_constructor(definition) if is_class else definition
    docstring = get_docstring(definition)
    if function is not None:
        signature = format_signature(definition.__name__, function)
        blocks.append(textwrap.fill(signature, LINE_WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 8))
    if is_class and is_project_definition(function) and not is_dataclass(definition):
        _, _, constructor_details = get_docstring(function).partition("\n\n")  # its summary line adds nothing
        docstring = f"{docstring}\n\n{constructor_details}"
    blocks += format_docstring(docstring, format_option_entries(function, names))
    if not is_class:
        return blocks
    base_links = [format_link(base.__name__, names[base]) for base in definition.__mro__[1:] if base in names]
    if base_links:
        blocks.append(f"Subclass of {base_links[0]}.")
    if issubclass(definition, Enum):
        blocks.append(f"Values: {', '.join(f'`{value.name}`' for value in definition)}.")
    members = collect_members(definition, names)
    if members:
        items = [format_member(definition, name, member, names) for name, member in members.items()]
        blocks.append("\n".join(["Methods and properties:", *items]))
    return blocks


def build_reference() -> str:
    """Return the text of docs/api.md."""
    chapters, names = collect_definitions()
    blocks = [INTRODUCTION, "\n".join(f"- {format_link(title, title)}" for title in chapters)]
    for title, definitions in chapters.items():
        blocks.append(f"## {title}")
        blocks.append(", ".join(format_link(definition.__name__, names[definition]) for definition in definitions))
        for definition in definitions:
            blocks += format_definition(definition, names)
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    REFERENCE_PATH.write_text(build_reference(), encoding="utf-8", newline="\n")
