"""What a search returns."""

from dataclasses import dataclass

from evalspec.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Pairs:
    """Significant alignments between distinct sequences, sorted by `first` and then `second`.

    Only those that are `related` reach the identity asked for. The others are the weaker
    homologs that the search met on its way.

    Identical sequences share a number, and are related. `queries` and `targets` give each input's
    number, which does not depend on the order of the inputs. `first` is a query's number and
    `second` a target's. Within one set, `queries` and `targets` are the same, and `first` is below
    `second`. Between two sets, a sequence that is in both is paired with itself.
    """

    first: Ints
    second: Ints
    identity: Floats
    related: Mask
    queries: Ints
    targets: Ints
    # Every pair was aligned, so none can be missing.
    exhaustive: bool
