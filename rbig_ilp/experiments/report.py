"""Turning studies into plots, tables and one report."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rbig_ilp import formats, plots
from rbig_ilp.experiments.study import CLEAR, Settings, Study
from rbig_ilp.runtime.atomic_write import atomic_write

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HEADING = "# Kanani, McCallum and Sitaraman (2009), redone"
_COLOURS = {"no query": "C7", "random": "C0", "uncertainty": "C1", "auto": "black"}


def _draw_panels(study: Study) -> "Figure":
    figure = plots.create_figure(4.3 * len(study.panels) + 0.4, 3.7)
    shared = len({tuple(series.name for series in panel.series) for panel in study.panels}) == 1
    keys = list(dict.fromkeys(series.colour or series.name for panel in study.panels for series in panel.series))
    spare = (f"C{number}" for number in range(10) if f"C{number}" not in map(_COLOURS.get, keys))
    colours = {key: _COLOURS.get(key) or next(spare) for key in keys}
    for axes, panel in zip(figure.subplots(1, len(study.panels), squeeze=False)[0], study.panels, strict=True):
        for series in panel.series:
            look = {"color": colours[series.colour or series.name], "label": series.name}
            y, spread = (
                np.asarray(series.y),
                2 * np.asarray(0 if series.standard_error is None else series.standard_error),
            )
            if series.style == "dots":
                axes.errorbar(series.x, y, spread, fmt="o", markersize=3, elinewidth=0.8, **look)
                continue
            axes.plot(series.x, y, "--" if series.style == "dashed" else "-", linewidth=1.3, **look)
            if series.style == "band":
                axes.fill_between(series.x, y - spread, y + spread, color=look["color"], alpha=0.13, linewidth=0)
        if axes.dataLim.ymin < 0 < axes.dataLim.ymax:
            axes.axhline(0, color="grey", linewidth=0.7, zorder=1)
        axes.set(xlabel=panel.x_label, ylabel=panel.y_label)
        axes.set_title(panel.title, fontsize=10)
        axes.grid(alpha=0.25)
        if not shared:
            axes.legend(fontsize=7)
    if shared:
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=7, fontsize=8, frameon=False)
    return figure


def write_study(study: Study, directory: Path, name: str, picture: str) -> None:
    """Write the plot and its data."""
    rows = study.rows()
    formats.write_table(directory / f"{name}.csv", {column: [row[column] for row in rows] for column in rows[0]})
    figure = study.draw() if study.draw else _draw_panels(study)
    figure.suptitle(study.title.replace("`", ""), fontsize=11)
    plots.save_figure(figure, directory / f"{name}.{picture}")


def tally(studies: Mapping[str, Study]) -> str:
    counts = Counter(claim.verdict for study in studies.values() for claim in study.claims)
    return "; ".join(f"{verdict}: {count}" for verdict, count in counts.most_common())


def write_report(studies: Mapping[str, Study], settings: Settings, path: Path, picture: str) -> None:
    options = " ".join(f"--{name} {value}" for name, value in asdict(settings).items())
    lines = [
        HEADING,
        "",
        f"Made by `rbig-ilp reproduce {options}`. Every verdict is computed from this run's data. Strategies share "
        f"their samples, so differences are paired. ± is one standard error; a difference counts from {CLEAR} of them, "
        "and is otherwise undecided. A claim holds in part if that is shown at some of its points only. Bars and bands "
        "in the plots span two standard errors each way.",
        "",
        "m+ and m- are the mean edge probabilities inside and between true clusters. d is twice the number of wrong "
        "pairs, Err their share of all pairs, D the cost, and γ the share of pairs asked.",
        "",
        f"Claims by verdict: {tally(studies)}.",
    ]
    for name, study in studies.items():
        lines += ["", f"## {study.title}", "", f"{study.method} Data: [{name}.csv]({name}.csv).", ""]
        lines += [f"{'!' * (picture != 'pdf')}[{study.title}]({name}.{picture})", ""]
        lines += ["| Claim | Verdict | By how much |", "|---|---|---|"]
        lines += [f"| {claim.text} | **{claim.verdict}** | {claim.evidence} |" for claim in study.claims]
    with atomic_write(path) as scratch:
        scratch.write_text("\n".join(lines) + "\n", encoding="utf-8")
