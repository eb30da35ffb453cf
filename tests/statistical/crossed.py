"""Simulated studies of pairs, in which each observation belongs to two clusters."""

import numpy as np
import pandas as pd

import evalspec


def pair_table(random, dyadic, clusters, n, spread, hubs):
    """Two equally good scores, whose discrimination varies with each partner.

    `hubs` is the spread of the logarithms of the clusters' sizes.
    """
    weights = np.exp(hubs * random.normal(size=clusters))
    first, second = random.choice(clusters, (2, n), p=weights / weights.sum())
    y = (random.random(n) < 0.4).astype(int)
    table = pd.DataFrame({"y": y, "first": first, "second": second}).astype({"y": int})
    for model in "AB":
        own, other = spread * random.normal(size=(2, clusters))
        shift = 1 + own[first] + (own if dyadic else other)[second]
        table[model] = random.normal(size=n) + y * shift
    return table.assign(
        first="p" + table["first"].astype(str),
        second=("p" if dyadic else "t") + table["second"].astype(str),
    )


def crossed_rates(dyadic, clusters, runs, n=2000, spread=0.5, hubs=0.0, seed=0, **inference):
    """Coverage of the mean auROC over studies, the rejection rate, and the relative width."""
    axes = {name: {"column": name} for name in ("first", "second")}
    spec = {
        "evalspec": 1,
        "data": {"outcome": "y"},
        "axes": {"protein": {"column": ["first", "second"]}} if dyadic else axes,
        "models": {model: {"column": model} for model in "AB"},
        "metrics": ["auroc"],
        "inference": inference,
    }
    random, estimates, rejected = np.random.default_rng(seed), [], []
    for _ in range(runs):
        table = pair_table(random, dyadic, clusters, n, spread, hubs)
        results = evalspec.run(spec, data=table, jobs=1, cache=False)
        estimates.append(results.estimates)
        rejected.append(results.comparisons.p[0] <= 0.05)
    found = pd.concat(estimates)
    truth, width = found.value.mean(), (found.high - found.low).median()
    covered = (found.low <= truth) & (truth <= found.high)
    return covered.mean(), np.mean(rejected), width / (3.92 * found.value.std())
