"""The `report` block."""

from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from evalspec.core.prose import quote, suggest
from evalspec.results.checklists import CHECKLISTS, STATEMENTS, Use
from evalspec.spec.block import Block, Text, Texts, as_list, one_of, refuse
from evalspec.spec.files import Sha256
from evalspec.spec.metrics import MetricKind

Paper = Literal["a4", "letter"]
BY_OUTCOME = "outcome"


def _check_statement(key: str) -> str:
    if key not in STATEMENTS:
        message = f"no checklist asks for {quote(key)}. {suggest(key, STATEMENTS)}"
        raise refuse(message, kind="bad_name")
    return key


ChecklistName = Annotated[
    str,
    BeforeValidator(one_of(CHECKLISTS, "a checklist")),
    Field(json_schema_extra={"enum": list(CHECKLISTS)}),
]
StatementKey = Annotated[
    str, AfterValidator(_check_statement), Field(json_schema_extra={"enum": list(STATEMENTS)})
]


class Advised(Block):
    """A note of an audit, with advice that the report moves to the notes for the authors."""

    facts: Texts = Field(min_length=1, description="Sentences, of which the first is the main one.")
    advice: Text = Field(description="What to change if the facts are not as intended.")


AuditLines = Annotated[list[Text | Advised], BeforeValidator(as_list)]


class AuditNotes(Block):
    """Lays out the report as the audit of a split. `evalspec check` writes this block."""

    assumed: AuditLines = Field([], description="Sentences that state how the files were read.")
    not_checked: AuditLines = Field(
        [], description="Sentences that state what could not be checked."
    )


class Report(Block):
    """What the report shows. Nothing here is part of the plan's hash."""

    observations: Text | None = Field(
        None,
        description="A plural noun for the rows, such as participants or variants. Default: "
        "observations.",
    )
    event: Text | None = Field(
        None,
        description='A binary outcome in words that complete "120 participants ...", such as '
        '"died within 30 days". Default: "had the outcome".',
    )
    variables: dict[Text, Text] | None = Field(
        None, description="Labels for columns, with their units. They are the rows of Table 1."
    )
    table_by: Text | None = Field(
        None,
        description="The columns of Table 1: `outcome`, or the name of a column such as the "
        "centre. Default: training and test set for a hold-out split, and otherwise the outcome.",
    )
    metrics: dict[MetricKind, Text] | None = Field(
        None,
        description="Labels for metrics, such as {auroc: AUC}. Default: the name used under "
        "`metrics`.",
    )
    checklists: (
        Annotated[
            list[ChecklistName],
            BeforeValidator(as_list, json_schema_input_type=ChecklistName | list[ChecklistName]),
        ]
        | None
    ) = Field(
        None,
        description="The checklists to fill in: tripod_ai, dome, both, or [] for none. Default: "
        "tripod_ai, if the spec has data.",
    )
    statements: dict[StatementKey, Text] = Field(
        {}, description="The authors' answers to rows of the checklists."
    )
    purpose: Annotated[Use, BeforeValidator(one_of(get_args(Use), "a purpose"))] | None = Field(
        None,
        description="Which rows of TRIPOD+AI apply. Default: both if a model under study is "
        "trained on these data, and else evaluation.",
    )
    min_cell: int = Field(
        5, ge=1, description="Subgroups of fewer people are withheld, and so are their names."
    )
    people: Text | None = Field(
        None,
        description="The axis that identifies people, in whom `min_cell` is counted, or `rows`. "
        "Default: any axis that may identify people, and otherwise rows.",
    )
    tasks: Texts = Field(
        [],
        description="The tasks to show in full. Default: all, or of more than six the first two.",
    )
    paper: Annotated[Paper, BeforeValidator(one_of(get_args(Paper), "a size of paper"))] = Field(
        "a4", description="The size of the PDF's pages."
    )
    audit: AuditNotes | None = Field(
        None, description="Reports on the split and its baselines, as for a spec with no model."
    )
    registered_plan: Sha256 | None = Field(
        None, description="The hash that `evalspec plan` gave before the test set was opened."
    )
