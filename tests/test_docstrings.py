"""The Python interface documents every parameter, and its examples run."""

import doctest
import inspect

import pytest

from evalspec import api


def test_the_examples_run():
    failed, attempted = doctest.testmod(api)
    assert attempted
    assert not failed


@pytest.mark.parametrize(
    "function", [api.run, api.estimate, api.splitter, api.load_results, api.Results.write]
)
def test_each_parameter_is_described(function):
    for name in inspect.signature(function).parameters.keys() - {"self"}:
        assert f"\n{name} : " in inspect.getdoc(function)
