"""Gestures by principal component analysis of the 24 joints.

A posture is given the gesture whose centre is nearest among the leading components, in units of the
examples' own scatter. One that is far from every centre, or from the components' span, has none.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import yaml
from pydantic import Field, model_validator

from hrc_cell.errors import InputError, RefusedError
from hrc_cell.files import write_atomic
from hrc_cell.robot.frames import Array
from hrc_cell.settings import Number, Settings, load_settings, setting, validate_settings

UNKNOWN = ""
MOST_GESTURES, LEAST_EXAMPLES, LONGEST_NAME = 100, 5, 100
_EXPLAINED, _FOLDS = 0.98, 5
_NOISE = 0.02
"""rad of scatter that every joint is allowed, however alike the examples are."""
_SLACK = 1.3
"""The limits, over the distances within which 99 % of the examples lie."""
_Value = Annotated[Number, Field(ge=-1e3, le=1e3)]
_Row = Annotated[list[_Value], Field(min_length=2, max_length=24)]
_Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME)]


class Gestures(Settings):
    """A trained model, which is also its file's schema."""

    version: Literal[1] = setting(doc="Of the format.")
    simulated: bool = setting(doc="Whether any example was generated.")
    names: list[_Name] = setting(min_length=2, max_length=MOST_GESTURES, doc="The gestures.")
    mean: _Row = setting(unit="rad", doc="Of all examples.")
    components: list[_Row] = setting(min_length=2, max_length=24, doc="The greatest first.")
    explained: Number = setting(ge=0, le=1, doc="Their share of the variance.")
    centres: list[_Row] = setting(unit="rad", doc="Of each gesture, along the components.")
    whitening: list[_Row] = setting(doc="Makes the scatter within a gesture 1 in all directions.")
    farthest: Number = setting(gt=0, doc="From a centre, after that.")
    most_left: Number = setting(unit="rad", gt=0, doc="That the components may leave out.")

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        count = len(self.components)
        if not (
            {len(row) for row in (self.mean, *self.components)} == {24}
            and {len(row) for row in (*self.centres, *self.whitening)} == {count}
            and (len(self.centres), len(self.whitening)) == (len(self.names), count)
        ):
            raise ValueError("its tables do not fit together; train it again")
        return self

    @classmethod
    def load(cls, path: Path) -> "Gestures":
        """From a file that `save` has written."""
        return load_settings(path, cls, "gesture model")

    def save(self, path: Path) -> None:
        """As YAML."""
        data = self.model_dump(exclude={"names"})
        text = yaml.safe_dump(data, default_flow_style=None, sort_keys=False)
        # In quotes, since a name such as 1e3 must come back as text.
        names = yaml.safe_dump(self.names, default_style='"', default_flow_style=True)
        write_atomic(path, f"{text}names: {names}".encode())

    def project(self, postures: Array) -> Array:
        """Rows of coordinates along the components. The first two are the report's x and y."""
        return np.asarray((postures - self.mean) @ np.transpose(self.components))

    def recognise(self, postures: Array) -> tuple[list[str], Array]:
        """For each row a name or `UNKNOWN`, and its distance as a share of the limit."""
        along, whitening = self.project(postures), np.array(self.whitening)
        white, centres = along @ whitening, self.centres @ whitening
        apart = np.array([np.linalg.norm(white - centre, axis=1) for centre in centres])
        left = np.linalg.norm(postures - self.mean - along @ np.array(self.components), axis=1)
        shares = np.maximum(apart.min(axis=0) / self.farthest, left / self.most_left)
        found = zip(apart.argmin(axis=0).tolist(), shares.tolist(), strict=True)
        return [self.names[best] if share <= 1 else UNKNOWN for best, share in found], shares


def train(
    postures: Array, labels: Sequence[str], components: int = 0, *, simulated: bool = False
) -> Gestures:
    """By default with the components that explain 98 % of the variance, and at least two."""
    names, counts = np.unique(labels, return_counts=True)
    if not 2 <= len(names) <= MOST_GESTURES:
        raise InputError(f"give examples of 2 to {MOST_GESTURES} gestures, not of {len(names)}.")
    if counts.min() < LEAST_EXAMPLES:
        raise RefusedError(
            f"the gesture '{names[counts.argmin()]:.80}' has {counts.min()} examples. "
            f"Give each at least {LEAST_EXAMPLES}."
        )
    if np.ptp(postures, axis=0).max() < _NOISE:
        raise RefusedError("all the examples are the same posture. Check the glove's recording.")
    return _fit(postures, labels, components, simulated=simulated)


def held_out_accuracy(postures: Array, labels: Sequence[str], components: int = 0) -> float:
    """Each fifth of each gesture's rows is recognised by a model of the others.

    The fifths are runs of rows, since neighbours in a recording are nearly the same.
    """
    given, folds, right = np.array(labels), np.zeros(len(labels), int), 0
    for name in set(labels):
        rows = np.flatnonzero(given == name)
        folds[rows] = np.arange(len(rows)) * _FOLDS // len(rows)
    for fold in range(_FOLDS):
        out = folds == fold
        model = _fit(postures[~out], given[~out].tolist(), components, simulated=False)
        right += int((given[out] == model.recognise(postures[out])[0]).sum())
    return right / len(labels)


def _fit(postures: Array, labels: Sequence[str], components: int, *, simulated: bool) -> Gestures:
    names, of = np.unique(labels, return_inverse=True)
    centred = postures - (mean := postures.mean(axis=0))
    variances, directions = np.linalg.eigh(centred.T @ centred)
    shares = np.cumsum(variances[::-1].clip(1e-30))
    shares /= shares[-1]
    count = components or max(int(np.searchsorted(shares, _EXPLAINED)) + 1, 2)
    axes = directions.T[::-1][:count]
    axes = axes * np.sign(axes[np.arange(count), np.abs(axes).argmax(axis=1)])[:, None]
    along = centred @ axes.T
    centres = np.array([along[of == index].mean(axis=0) for index in range(len(names))])
    scatter = along - centres[of]
    covariance = scatter.T @ scatter / (len(scatter) - len(names)) + _NOISE**2 * np.eye(count)
    whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T
    apart = np.quantile(np.linalg.norm(scatter @ whitening, axis=1), 0.99)
    left = np.quantile(np.linalg.norm(centred - along @ axes, axis=1), 0.99)
    tables = {"mean": mean, "components": axes, "centres": centres, "whitening": whitening}
    data = {"version": 1, "simulated": simulated, "names": names.tolist()}
    data |= {key: table.round(9).tolist() for key, table in tables.items()}
    data |= {
        "explained": float(shares[count - 1]),
        "farthest": _SLACK * max(float(apart), count**0.5 + 1.5),
        "most_left": _SLACK * max(float(left), _NOISE * 24**0.5),
    }
    return validate_settings(data, Gestures, "the gestures")
