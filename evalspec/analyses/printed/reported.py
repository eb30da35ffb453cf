"""What a paper's printed numbers allow, with no data."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr, ndtri

from evalspec.analyses.printed.consistency import Point, consistency, metric_words, named, spreads
from evalspec.analyses.printed.matrices import CHECKED
from evalspec.analyses.printed.readings import checked_values
from evalspec.core.prose import count, listing, the
from evalspec.inference.multiplicity import adjust
from evalspec.inference.proportions import wilson
from evalspec.metrics.relations import implied_ppv
from evalspec.results.claims import Claim
from evalspec.spec.claims import Reported
from evalspec.spec.inference import MultipleTesting
from evalspec.spec.printed import Printed, printed_parts

# How alike the rows of a group are taken to be, and a group's size where the paper gives none.
ICC, GROUP_SIZE = 0.2, 10
HIGHEST_CORRELATION = 0.95


def audit_reported(name: str, claim: Reported, policy: MultipleTesting) -> Claim:
    values = {m: {k: Printed.of(v) for k, v in own.items()} for m, own in claim.texts.items()}
    checks = {
        model: [*consistency(claim, model, values[model]), *spreads(claim, model, texts)]
        for model, texts in claim.texts.items()
    }
    impossible = [model for model, own in checks.items() if any(p.contradicts for p in own)]
    z = float(ndtri(1 - policy.alpha / 2))
    points = [
        *(point for own in checks.values() for point in own),
        *_unchecked(claim, values),
        *_intervals(claim, values, 1 - policy.alpha),
        *_narrow_intervals(claim, 1 - policy.alpha),
        *_differences(claim, values, z),
        *_p_values(claim, policy),
        *_at_deployment(claim, values),
        *_design(claim),
    ]
    return Claim(
        claim=name,
        kind=claim.kind,
        statement=f"The values reported for {count(claim.n_rows, 'observation')}"
        f"{_composition(claim)} are correct.",
        quote=claim.quote,
        source=claim.source,
        verdict="contradicted" if impossible else "inconclusive",
        level=1 - policy.alpha,
        message=f"The values of {listing(map(named, impossible))} contradict one another or the "
        "sample sizes."
        if impossible
        else "No contradiction was found. Without the data, the values cannot be confirmed.",
        details=[point.detail for point in points if point.detail],
        questions=list(dict.fromkeys(point.question for point in points if point.question)),
    )


def _composition(claim: Reported) -> str:
    if len(sizes := claim.class_sizes) == 2:
        return f", of which {sizes[0]:,} were positive,"
    return f" in {len(sizes)} classes" * bool(sizes)


def _unchecked(claim: Reported, values: dict[str, dict[str, Printed]]) -> Iterator[Point]:
    unchecked = (n for own in values.values() for n in own if n not in checked_values(claim, own))
    if names := dict.fromkeys(map(metric_words, unchecked)):
        yield Point(f"The reported values alone do not allow a check of the {listing(names)}.")


def _effective_rows(claim: Reported, metric: str, value: float) -> float | None:
    """The sample size of an equally precise proportion. For the auROC, after Hanley and McNeil."""
    if metric not in CHECKED or not 0 <= value <= 1:
        return None
    if len(claim.class_sizes) != 2:
        return claim.n_rows if CHECKED[metric].among == "rows" else None
    positives, negatives = claim.class_sizes
    if CHECKED[metric].concordance:
        spread = 1 + (positives - 1) * (1 - value) / (2 - value)
        return positives * negatives / (spread + (negatives - 1) * value / (1 + value))
    sizes = {"positives": positives, "negatives": negatives, "rows": claim.n_rows}
    return sizes.get(CHECKED[metric].among)


def _limits(proportion: float, n: float, level: float) -> str:
    [low], [high] = wilson(np.array([proportion]), np.array([n]), level)
    places = 3 if high - low > 0.004 else 5
    return f"{low:.{places}f} to {high:.{places}f}"


def _intervals(
    claim: Reported, values: dict[str, dict[str, Printed]], level: float
) -> Iterator[Point]:
    size, shown = claim.n_rows / claim.n_groups if claim.n_groups else GROUP_SIZE, False
    for model, own in values.items():
        parts = []
        for metric, (value, _, _) in own.items():
            if n := _effective_rows(claim, metric, value):
                # There cannot be less information than one row has.
                clustered = max(n / (1 + (size - 1) * ICC), 1)
                parts.append(
                    f"{_limits(value, n, level)} ({_limits(value, clustered, level)}) "
                    f"for {the(metric_words(metric))}"
                )
        if parts:
            shown = True
            yield Point(
                f"For {named(model)}, approximate confidence intervals are "
                f"{listing(parts, most=30)}."
            )
    if shown:
        yield Point(
            "These assume independent observations. The limits in parentheses illustrate "
            f"clusters of {size:,.3g} observations with an intraclass correlation of "
            f"{ICC}.",
            "Please give confidence intervals that allow for clustering, as by gene or patient.",
        )


def _narrow_intervals(claim: Reported, level: float) -> Iterator[Point]:
    for model, texts in claim.texts.items():
        for metric, text in texts.items():
            parts = printed_parts(text)
            if "low" in parts and (n := _effective_rows(claim, metric, parts["value"].value)):
                [low], [high] = wilson(np.array([parts["value"].value]), np.array([n]), level)
                if parts["high"].high - parts["low"].low < (high - low) / 2:
                    yield Point(
                        f"For {named(model)}, the interval of {the(metric_words(metric))}, {text}, "
                        "is less than half as wide as the sampling of the test data implies.",
                        "Do the intervals reflect the sampling of the test data, or only the "
                        "variation between seeds or repeats?",
                    )


def _differences(
    claim: Reported, values: dict[str, dict[str, Printed]], z: float
) -> Iterator[Point]:
    for model, other in ((next(iter(values)), other) for other in list(values)[1:]):
        for metric in (name for name in values[model] if name in values[other]):
            a, b = values[model][metric], values[other][metric]
            sizes = [_effective_rows(claim, metric, printed.value) for printed in (a, b)]
            if not sizes[0] or not sizes[1]:
                continue
            # At the ends of the range the plain standard error is 0, so add two of each class.
            proportions = [
                (p.value * n + 2) / (n + 4) for p, n in zip((a, b), sizes, strict=True) if n
            ]
            sa, sb = np.sqrt(
                np.multiply(proportions, np.subtract(1, proportions)) / np.array(sizes, float)
            )
            widest = max(a.high - b.low, b.high - a.low)
            narrowest = max(a.low - b.high, b.low - a.high, 0)
            least, enough = (
                (sa**2 + sb**2 - (distance / z) ** 2) / (2 * sa * sb)
                for distance in (widest, narrowest)
            )
            about = f"The difference in {metric_words(metric)} between {named(model)}"
            about += f" and {named(other)} ({a.value - b.value:+.3g})"
            # McNemar's exact test, at its best: every disagreement goes one way.
            if not CHECKED[metric].concordance and 0.5 ** int(widest * sizes[0]) > ndtr(-z):
                yield Point(f"{about} is too small to be significant in McNemar's exact test.")
                continue
            if enough <= 0:
                yield Point(
                    f"{about} is significant at any positive correlation between the models, if "
                    "the observations are independent."
                )
                continue
            yield Point(
                f"{about} is not significant at any correlation between their results up to "
                f"{HIGHEST_CORRELATION}."
                if least > HIGHEST_CORRELATION
                else f"{about} is significant only if their correlation exceeds {least:.2f}."
                if least > 0
                else f"{about} may or may not be significant, depending on the rounding.",
                "Please give a confidence interval for the paired difference in "
                f"{metric_words(metric)} between {named(model)} and {named(other)}.",
            )


def _p_values(claim: Reported, policy: MultipleTesting) -> Iterator[Point]:
    """A p-value survives if its largest reading does, and fails if its smallest does."""
    if not claim.p_values:
        return
    n_tests, readings = claim.n_tests or len(claim.p_values), []
    for text in claim.p_values.values():
        p = Printed.of(text)
        readings.append((0, p.value) if "<" in text else (max(p.low, 0), min(p.high, 1)))
    least, most = (
        adjust([*side, *[1.0] * (n_tests - len(side))], policy.method)
        for side in zip(*readings, strict=True)
    )
    fates = {
        "Significant": list[str](),
        "Not significant": list[str](),
        "Undetermined at this rounding": list[str](),
    }
    for (name, text), low, high in zip(claim.p_values.items(), least, most, strict=False):
        fate = (
            "Significant"
            if high <= policy.alpha
            else "Not significant"
            if low > policy.alpha
            else None
        )
        fates[fate or "Undetermined at this rounding"].append(
            text if name.isdigit() else f"{name} ({text})"
        )
    unseen = ", assuming that those not reported are large" * (n_tests > len(readings))
    yield Point(
        f"The reported p-values were adjusted for {count(n_tests, 'test')} (method: "
        f"{policy.method}){unseen}. "
        + " ".join(f"{fate}: {listing(names, most=30)}." for fate, names in fates.items() if names),
        "How many tests were made in all, and how were they corrected?"
        if not claim.n_tests
        else "Please correct the p-values for the number of tests."
        * bool(fates["Not significant"]),
    )


def _at_deployment(claim: Reported, values: dict[str, dict[str, Printed]]) -> Iterator[Point]:
    if not claim.deployment or len(claim.class_sizes) != 2:
        return
    prevalence = claim.deployment.prevalence
    for model, own in values.items():
        if (ppv := implied_ppv(own, prevalence)) is not None:
            yield Point(
                f"At a prevalence of {prevalence:g}, the PPV of {named(model)} would be "
                f"{ppv[0]:.3g} ({ppv[1]:.3g} to {ppv[2]:.3g} from rounding alone), if its "
                "sensitivity and specificity stay the same.",
                f"Please report the PPV at a prevalence of {prevalence:g}.",
            )


def _design(claim: Reported) -> Iterator[Point]:
    if not claim.split_by:
        yield Point("", "How were related observations separated between training and test sets?")
    elif {word.casefold() for word in claim.split_by} <= {"random", "row", "rows", "none"}:
        yield Point(
            "The split was random, so related observations may be in both training and test sets.",
            "Please repeat the evaluation with whole genes, families or patients held out.",
        )
    if any(
        name in own and m.reads == "class"
        for own in claim.values.values()
        for name, m in CHECKED.items()
    ):
        yield Point("", "On which data was the threshold chosen?")
