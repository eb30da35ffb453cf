"""Performance in parts of the data."""

from collections.abc import Iterator

from evalspec.core.prose import count
from evalspec.report import centres
from evalspec.report.blocks import Block, Paragraph
from evalspec.report.sections import Report
from evalspec.report.study import task_heading
from evalspec.report.tables import subgroups


def blocks(report: Report) -> Iterator[Block]:
    for view in report.study.at_horizons:
        yield from task_heading(view)
        yield Paragraph(" ".join(centres.results(view)), "lead-in")
        yield from report.drawn(view, "centres")
        yield from centres.tables(view)
        for sentence in subgroups.worst_groups(view):
            yield Paragraph(sentence, "lead-in")
        for split, part in view.partitions():
            if part.n_withheld:
                where = f" in the split “{split.label}”" * (len(view.task.splits) > 1)
                least = view.words.count(report.study.options.min_cell)
                yield Paragraph(
                    f"Results for {count(part.n_withheld, 'subgroup')} by "
                    f"{view.words.term(part.label)}{where} are suppressed, so that no group of "
                    f"fewer than {least} is described. They are included in the overall results."
                )
        yield from report.drawn(view, "subgroups")
        yield from subgroups.subgroup_tables(view)
