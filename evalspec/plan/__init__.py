"""Turns a spec into a plan, so that any fault is found before a model is fitted.

There are three stages. `resolve.py` fills in the defaults and computes the plan's hash, and opens
no table. `validate.py` also checks the tables' headers. `bind.py` reads the data and builds the
axes, folds and models of the `Plan` in `plan.py`. Read them in that order.
`steps.py` lists what a plan will do, and `groupings.py` the subgroups of its splits.
"""
