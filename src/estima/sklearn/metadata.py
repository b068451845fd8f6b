"""Who gets which of `fit`'s further arguments: the estimator, the scorer or the splitter."""

from typing import Any, NamedTuple

import numpy as np
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array
from sklearn.utils.metadata_routing import process_routing
from sklearn.utils.validation import has_fit_parameter

from estima._core.errors import SettingError

ROUTING = "sklearn.set_config(enable_metadata_routing=True)"


class Metadata(NamedTuple):
    fit: dict[str, Any]
    score: dict[str, Any]
    split: dict[str, Any]


def share_out(selector: Any, rows: int, given: dict[str, Any]) -> Metadata:
    """By request where routing is on. Where it is off, weights count in fitting and in scoring."""
    given = {name: value for name, value in given.items() if value is not None}
    if "sample_weight" in given:
        given["sample_weight"] = _checked_weights(given["sample_weight"], rows)
    if get_config()["enable_metadata_routing"]:
        routed = process_routing(selector, "fit", **given)
        return Metadata(routed.estimator.fit, routed.scorer.score, routed.splitter.split)
    split, weights = {"groups": given.pop("groups", None)}, given.pop("sample_weight", None)
    if given:
        raise SettingError(f"fit passes on {', '.join(given)} only after {ROUTING}")
    if weights is None:
        return Metadata({}, {}, split)
    fit = dict.fromkeys(_weight_names(selector.estimator, needed=True), weights)
    return Metadata(fit, {"sample_weight": weights}, split)


def _checked_weights(weights: Any, rows: int) -> np.ndarray:
    weights = check_array(weights, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,):
        raise SettingError(f"sample_weight has the shape {weights.shape}, but X has {rows} rows")
    if not weights.any():
        raise SettingError("sample_weight must have at least one weight that is not zero")
    return weights


def _weight_names(estimator: Any, needed: bool) -> list[str]:
    """In a pipeline, every step that takes weights gets them, and the last one must."""
    if isinstance(estimator, Pipeline):
        return [
            f"{name}__{inner}"
            for name, step in estimator.steps
            for inner in _weight_names(step, needed and step is estimator[-1])
        ]
    if has_fit_parameter(estimator, "sample_weight"):
        return ["sample_weight"]
    if needed:
        raise SettingError(
            f"{type(estimator).__name__}.fit has no sample_weight; leave the weights out, "
            f"or say who gets them after {ROUTING}"
        )
    return []
