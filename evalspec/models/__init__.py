"""Folds to out-of-fold predictions.

Start with `binding.bind_model`, which turns an entry of the spec into a `bound.BoundModel`.
`external` reads predictions that were made elsewhere, and `out_of_fold` fits the other models.
`prediction_types` then derives risks and classes, on the calibration sets of `cross_fitting`.
"""
