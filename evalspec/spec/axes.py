"""The `axes` block: how rows are related."""

from typing import Literal

from pydantic import Field

from evalspec.spec.block import Block, Text
from evalspec.spec.files import Column


class GroupAxis(Block):
    """Rows are related when they share a value."""

    kind: Literal["group"] = "group"
    column: Column = Field(description="The column that names each row's group.")
    role: Literal["dependence", "stratum"] = Field(
        "dependence",
        description="Intervals resample whole groups of a dependence axis, and ignore a stratum.",
    )
    label: Text | None = None
