"""Applying a model to a table of pair features."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rbig_ilp.errors import InputError
from rbig_ilp.formats import as_instance
from rbig_ilp.formats.tables.reader import is_frame
from rbig_ilp.learning.feature_table import ColumnNames, FeatureTable
from rbig_ilp.learning.features import format_names
from rbig_ilp.learning.model import WeightModel
from rbig_ilp.model.instance import Instance
from rbig_ilp.runtime.paths import StrPath


class Prediction(NamedTuple):
    """The table that `weigh` returns, and the notes on how its input was read."""

    pairs: pl.DataFrame
    notes: tuple[str, ...]


def weigh(
    model: WeightModel | StrPath,
    table: Any,
    *,
    ids: ColumnNames | None = None,
    ignore: ColumnNames = (),
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> pl.DataFrame:
    """Predict the weight of each pair of a table.

    Parameters
    ----------
    model
        A model, or the path of a saved one.
    table
        A path or a data frame with two ids and exactly the model's features. Label columns, and columns that were
        ignored in training, are allowed.
    ids, ignore, encoding, decimal, sheet
        As for `learn`.

    Returns
    -------
    polars.DataFrame
        The columns left, right, any sources, and match_weight: the base-2 log odds of one cluster.
    """
    return predict_pairs(model, table, ids=ids, ignore=ignore, encoding=encoding, decimal=decimal, sheet=sheet).pairs


def apply(
    model: WeightModel | StrPath,
    table: Any,
    *,
    repeats: str | None = None,
    ids: ColumnNames | None = None,
    ignore: ColumnNames = (),
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Instance:
    """Build an instance from the predicted weights of a table.

    Parameters
    ----------
    model, table, ids, ignore, encoding, decimal, sheet
        As for `weigh`.
    repeats
        How to combine the weights of a pair that occurs several times: "sum", "mean", "min" or "max".

    Returns
    -------
    Instance
        Its weights are natural log odds.
    """
    pairs, notes = predict_pairs(model, table, ids=ids, ignore=ignore, encoding=encoding, decimal=decimal, sheet=sheet)
    try:
        instance = as_instance(pairs, repeats=repeats)
    except InputError as error:
        raise InputError(error.message, error.hint, None if is_frame(table) else table) from None
    return replace(instance, notes=(*notes, *instance.notes))


def predict_pairs(
    model: WeightModel | StrPath,
    table: Any,
    *,
    ids: ColumnNames | None,
    ignore: ColumnNames,
    encoding: str | None,
    decimal: str | None,
    sheet: str | None,
) -> Prediction:
    """Do the work of `weigh`, and also return the reader's notes."""
    if not isinstance(model, WeightModel):
        model = WeightModel.load(model)
    model_names = {*model.theta, *model.answers, *model.ignored}
    pairs = FeatureTable.read(
        table, ids=ids, ignore=ignore, encoding=encoding, decimal=decimal, sheet=sheet, non_id_names=model_names
    )
    columns = pairs.find_feature_columns(pairs.find_label_columns())
    columns = {name: column for name, column in columns.items() if name not in model.ignored}
    if missing := [name for name in model.theta if name not in columns]:
        raise pairs.table.make_header_error(
            f"the model's features {format_names(missing)} are missing: {pairs.table.describe_header()}",
            "Add them under these names, or fit a model without them.",
        )
    if unknown := [name for name in columns if name not in model_names]:
        raise pairs.table.make_header_error(
            f"the model has no features {format_names(unknown)}", "Name them in `ignore`, or fit a model with them."
        )
    weights = model.weights(pairs.parse_features(columns, model.answers))
    weights = np.broadcast_to(weights, len(pairs.table)).copy()  # a scalar if the model has only queries
    return Prediction(pairs.build_pair_frame(weights), tuple(pairs.table.notes))
