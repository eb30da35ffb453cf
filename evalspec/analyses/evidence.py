"""ACMG/AMP evidence: each model's bands of scores, and the likelihood ratio of each band."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import inf
from typing import Any

import numpy as np

from evalspec.analyses.evaluation import Analysis
from evalspec.analyses.subgroups import partition
from evalspec.core.arrays import Floats, Ints
from evalspec.core.messages import Message, advise
from evalspec.core.seeds import derive_seed
from evalspec.inference.estimands import Scope
from evalspec.inference.evidence import BandRatio, band_ratio
from evalspec.inference.local_ratios import MIN_WINDOW, LocalRatios, local_ratios, required_ratio
from evalspec.inference.rows import HeldOut
from evalspec.inference.support import MIN_CLUSTERS
from evalspec.models.cross_fitting import CROSS_FITS
from evalspec.plan.groupings import groupings_of
from evalspec.plan.plan import TaskPlan
from evalspec.results.evidence import POINTS, Evidence, ThresholdSource
from evalspec.results.records import Curve, rounded
from evalspec.spec.evidence import USUAL_PRIOR
from evalspec.splits.folds import TRAIN, VALIDATION
from evalspec.splits.stratified import assign_folds

MIN_ROWS = 2 * MIN_WINDOW
CURVE_POINTS = 200
# A stored curve has no zero or infinity, so its ratios are kept within this factor of 1.
MAX_CURVE_RATIO = 1e4
_STRENGTHS = {points: strength for strength, points in POINTS.items()}


@dataclass(frozen=True)
class Bands:
    # By points, on the scale on which higher scores are more pathogenic.
    thresholds: Mapping[int, float]
    # Each observation's points.
    points: Ints
    source: ThresholdSource
    point_thresholds: Mapping[int, float]


def add_evidence(analysis: Analysis, split: str, held_out: HeldOut) -> None:
    task = analysis.task
    # Only fixed scores may have repeats, and theirs are all alike.
    for name in () if task.context.repeat else held_out.outputs:
        if task.spec.entries[name].evidence:
            _ModelEvidence(analysis, split, held_out.pooled, name).add()


def _points(score: Floats, thresholds: Mapping[int, float]) -> Ints:
    found = np.zeros(len(score), np.intp)
    for points in sorted(thresholds, key=abs):
        found[score >= thresholds[points] if points > 0 else score <= thresholds[points]] = points
    return found


class _ModelEvidence:
    def __init__(self, analysis: Analysis, split: str, held_out: HeldOut, name: str) -> None:
        self.analysis, self.split, self.name = analysis, split, name
        self.task: TaskPlan = analysis.task
        options, outputs = self.task.spec.entries[name].evidence, held_out.outputs[name]
        assert options is not None
        self.given, self.prior = options.thresholds, options.prior or USUAL_PRIOR
        self.sign = -1 if self.task.recipe(name).lower else 1
        self.score, self.scored = outputs.by_type["score"], outputs.scored
        self.held_out, self.rows = held_out, held_out.tested[self.scored[held_out.tested]]
        self.label = self.task.spec.label_of(name)

    def add(self) -> None:
        task, scope = self.task, self.task.scope(self.split)
        bands = self._published() if self.given else self._derived()
        if bands is None or not len(self.rows):
            self.analysis.warnings.append(
                f"The strength of evidence of {self.label} could not be assessed. Deriving "
                f"thresholds needs at least {MIN_ROWS} scored observations, with each class in "
                f"{2 * MIN_CLUSTERS} clusters or more."
            )
            return
        records = self.analysis.records.evidence
        records += self._records(self.held_out, bands, scope)
        for grouping in groupings_of(task, self.split):
            groups = partition(task, grouping, self.held_out, task.settings)
            for group, part, place in groups.parts(scope):
                if self.name not in groups.withheld[group]:
                    records += self._records(part, bands, place)
        if self.held_out.sample(self.rows).clusters_are_rows and not task.clustering.summary.axes:
            self.analysis.warnings.append(
                Message(
                    "The strength of evidence was assessed as if all variants were independent, "
                    "which overstates it if they are from several genes.",
                    advise("Declare the gene under `axes`."),
                )
            )
        if not self.held_out.outputs[self.name].fixed:
            self.analysis.warnings.append(
                f"The strength of evidence of {self.label} is from its held-out predictions, of "
                "the first seed, and does not allow for the variation between fits."
            )

    def _published(self) -> Bands:
        given = {POINTS[name]: self.sign * value for name, value in (self.given or {}).items()}
        if self._suffices(self.rows):
            self._add_curve(self._local(self.rows))
        return Bands(given, _points(self.score, given), "given", {})

    def _derived(self) -> Bands | None:
        training = self._training_rows()
        rows = self.rows if training is None else training
        if not self._suffices(rows):
            return None
        local = self._local(rows)
        self._add_curve(local)
        found = local.thresholds(self.prior, self.task.settings.level)
        bounds, estimates = ({k: both[side] for k, both in found.items()} for side in (0, 1))
        if training is not None:
            return Bands(bounds, _points(self.score, bounds), "training", estimates)
        sample, points = self.held_out.sample(rows), np.zeros(len(self.score), np.intp)
        seed = derive_seed(self.task.settings.seed, "evidence")
        part = assign_folds(sample.cluster, sample.outcome, CROSS_FITS, seed)
        for own, others in ((rows[part == k], rows[part != k]) for k in np.unique(part)):
            if self.held_out.outcome.varies(others):
                chosen = self._local(others).thresholds(self.prior, self.task.settings.level)
                # A strength that all the data do not reach has no band to evaluate.
                kept = {k: both[0] for k, both in chosen.items() if k in bounds}
                points[own] = _points(self.score[own], kept)
        return Bands(bounds, points, "cross_validation", estimates)

    def _training_rows(self) -> Ints | None:
        """Those of a single hold-out, unless many of them share a cluster with its test set."""
        folds, cluster = self.task.splits[self.split], self.held_out.clustering.of_rows
        if folds.n_folds > 1:
            return None
        rows = np.flatnonzero(np.isin(folds.roles(0), (TRAIN, VALIDATION)) & self.scored)
        apart = rows[~np.isin(cluster[rows], cluster[self.held_out.tested])]
        return apart if 2 * len(apart) > len(rows) and self._suffices(apart) else None

    def _suffices(self, rows: Ints) -> bool:
        if len(rows) < MIN_ROWS:
            return False
        sizes = self.held_out.sample(rows).class_sizes.values()
        return all(np.count_nonzero(own) >= 2 * MIN_CLUSTERS for own in sizes)

    def _local(self, rows: Ints) -> LocalRatios:
        return local_ratios(self.held_out.sample(rows), self.score[rows], self.task.settings)

    def _add_curve(self, local: LocalRatios) -> None:
        finite = np.flatnonzero(np.abs(local.scores) < 1e100)
        places = np.linspace(0, len(finite) - 1, min(len(finite), CURVE_POINTS))
        shown = finite[places.round().astype(np.intp)][:: self.sign]
        low, high, ratio = (
            rounded(own[shown].clip(1 / MAX_CURVE_RATIO, MAX_CURVE_RATIO))
            for own in (*local.bounds(self.task.settings.level), local.ratio)
        )
        self.analysis.records.curves.append(
            Curve(
                task=self.task.name,
                split=self.split,
                model=self.name,
                kind="likelihood_ratio",
                chance=1.0,
                x=rounded(self.sign * local.scores[shown]),
                y=ratio,
                low=tuple(low),
                high=tuple(high),
            )
        )

    def _records(self, part: HeldOut, bands: Bands, scope: Scope) -> Iterator[Evidence]:
        rows = part.tested[self.scored[part.tested]]
        place = {key: value for key, value in vars(scope).items() if key in Evidence.model_fields}
        for points in sorted([0, *bands.thresholds], reverse=True) if len(rows) else ():
            in_band = bands.points == points
            found = band_ratio(replace(part, tested=rows), in_band, self.score, self.task.settings)
            y, fields = part.y[rows[in_band[rows]]], dict[str, Any]()
            if points:
                required, estimate = (
                    required_ratio(points, self.prior),
                    bands.point_thresholds.get(points),
                )
                fields = {
                    "threshold": self.sign * bands.thresholds[points],
                    "point_threshold": None if estimate is None else self.sign * estimate,
                    "required_lr": required,
                    "verdict": _verdict(found, required),
                }
            yield Evidence(
                **place,
                **fields,
                **found._asdict(),
                model=self.name,
                strength=_STRENGTHS.get(points, "none"),
                points=points,
                source=bands.source,
                n_positive=int(y.sum()),
                n_negative=int(len(y) - y.sum()),
                prior=self.prior,
            )


def _verdict(found: BandRatio, required: float) -> str:
    low, high = found.low or 0.0, inf if found.high is None else found.high
    if low <= required <= high:
        return "inconclusive"
    return "met" if (low > required) == (required > 1) else "not_met"
