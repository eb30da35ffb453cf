"""Cells as numbers. Text is never silently taken for a missing value."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalspec.core.arrays import Floats, Mask
from evalspec.core.errors import EvalspecError
from evalspec.core.prose import quote
from evalspec.data.cells import Cells
from evalspec.data.codes import refuse_codes
from evalspec.data.identifiers import as_mask, having
from evalspec.data.typed import as_numbers, value_codes

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$|^[-+]?inf(inity)?$"
_COMMA_NUMBER = r"^[-+]?\d*,\d+(e[-+]?\d+)?$"
_THOUSANDS = r"^[-+]?[1-9]\d{0,2},\d{3}$"
_GROUPED = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$"
_THOUSANDS_BY_POINT = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"
_CENSORED = r"^[<>≤≥]=? *[-+]?[.,]?\d"
# Subfields of a VCF's annotation, such as deleterious(0.01). PolyPhen's unknown(0) is no score.
_CALLED = (".SIFT", ".PolyPhen", ".Condel")
_CALL = (
    r"^(?:(?:(?:tolerated|deleterious)(?:_low_confidence)?|benign|neutral"
    r"|(?:possibly|probably)_damaging)\(([^)]*)\)|unknown\(0\))$"
)
_USUAL_MISSING = ["", ".", "-", "NA"]
# Beyond this, the squares that correlations and errors sum would overflow.
LARGEST = 1e100
MIN_LISTS = 20
ONE_NUMBER = "Keep one number in each cell"
_PROBED = 64


def read_numbers(cells: Cells, remedy: str = ONE_NUMBER, infinite: bool = False) -> Floats:
    """A column of quantities, with NaN for a missing value. Codes such as -999 are refused."""
    numbers = numbers_as_written(cells, remedy, infinite)
    unbounded = infinite and np.isinf(numbers).any()
    refuse_codes(cells, np.where(np.isinf(numbers), np.nan, numbers) if unbounded else numbers)
    return numbers


def numbers_as_written(cells: Cells, remedy: str = ONE_NUMBER, infinite: bool = False) -> Floats:
    if codes := value_codes(cells.table, cells.name):
        found = pc.index_in(cells.stored, pa.array(list(codes), pa.large_string()))
        coded = pa.array(map(repr, codes.values()), pa.large_string()).take(found)
        cells = replace(cells, stored=pc.coalesce(coded, cells.stored))
    numbers, is_text = parse_numbers(cells, infinite)
    if is_text.any():
        raise not_numbers(cells, is_text, remedy)
    return numbers


def not_numbers(cells: Cells, is_text: Mask, remedy: str) -> EvalspecError:
    """The error for text among numbers. `missing` is offered only where it loses no measurement."""

    def extract(pattern: str) -> str:
        new = f"{{column: {quote(cells.name)}, pattern: {quote(pattern)}}}"
        return f"add `extract: {{number: {new}}}` under `data` and use the column `number`."

    text = cells.text()
    if (censored := is_text & having(text, _CENSORED)).any():
        return cells.refuse(
            censored,
            "is a censored value, beyond a limit of detection or quantification",
            "Leaving such rows out would bias the results. Replace each with a number. To use the "
            f"limit itself, {extract('([^<>≤≥=]+)')}",
        )
    if as_mask(pc.ends_with(text, "%"))[is_text].all():
        remedy = f"Save the column without % signs, or {extract('(.*)%')}"
    elif having(text, _GROUPED)[is_text].all():
        remedy = 'If its commas are thousands separators, set `decimal: "."`.'
    else:
        remedy += ", or list the text under `missing` if it stands for a missing value."
    return cells.refuse(is_text, "is not one number", remedy)


def parse_numbers(cells: Cells, infinite: bool = False) -> tuple[Floats, Mask]:
    """The numbers, and which cells hold neither a number nor a missing value."""
    numbers, is_text = _parse(cells)
    for code in as_numbers(cells.table.keys.missing_in(cells.name)):
        numbers = np.where(numbers == cells.as_stored(code), np.nan, numbers)
    too_large = (numbers > LARGEST) | (numbers < -LARGEST)
    if too_large.any() and (too_large := too_large & ~(infinite & np.isinf(numbers))).any():
        remedy = "Replace it with a finite number below 1e100, or list it under `missing`."
        raise cells.refuse(too_large, "is infinite or too large", remedy)
    return numbers, is_text


def _parse(cells: Cells) -> tuple[Floats, Mask]:
    no_text = np.zeros(len(cells), np.bool_)
    if not pa.types.is_large_string(cells.stored.type):
        return _of_rows(cells, _floats), no_text
    if cells.table.decimal_commas and cells.table.keys.decimal is None:
        _refuse_points_between_thousands(cells)
    if cells.table.keys.decimal != ",":
        with suppress(pa.ArrowInvalid):
            return _plain_numbers(cells), no_text
    values = cells.values()
    text = pc.replace_substring(pc.utf8_lower(pc.utf8_trim_whitespace(values)), "−", "-")
    if cells.name.endswith(_CALLED):
        text = pc.replace_substring_regex(text, _CALL, r"\1")
    markers = pa.array(
        [marker.strip().lower() for marker in cells.missing_values], pa.large_string()
    )
    text = _with_decimal_points(cells, _without(text, pc.is_in(text, markers)))
    is_text = pc.invert(pc.match_substring_regex(text, _NUMBER))
    return _floats(_without(text, is_text)), as_mask(is_text)


def _plain_numbers(cells: Cells) -> Floats:
    """The quick way, for numbers and the usual missing values alone."""

    def cast(text: pa.Array) -> pa.Array:
        missing = pc.is_in(text, pa.array(_USUAL_MISSING, text.type))
        text = _without(text, missing) if missing.true_count else text
        # A cast of words is slow to fail, as it goes on to the last of them.
        text[:_PROBED].cast(pa.float64())
        return text.cast(pa.float64())

    return _of_rows(cells, lambda text: _floats(cast(text)))


def _of_rows(cells: Cells, convert: Callable[[pa.Array], Floats]) -> Floats:
    """NumPy puts numbers in the rows' order faster than Arrow does text or nullable values."""
    if cells.records is None or 2 * len(cells) <= len(cells.stored) or not len(cells.stored):
        return convert(cells.values())
    numbers = convert(cells.stored).take(cells.records)
    numbers[cells.records < 0] = np.nan
    return numbers


def _refuse_points_between_thousands(cells: Cells) -> None:
    text = cells.text()
    could_be = having(text, _THOUSANDS_BY_POINT)
    if could_be.any() and (could_be == having(text, r"\d\.\d")).all():
        raise cells.refuse(
            could_be,
            "has a point that may be a thousands separator, as other cells have decimal commas",
            'Remove the thousands separators, or set `decimal: "."`.',
        )


def _with_decimal_points(cells: Cells, text: pa.Array) -> pa.Array:
    decimal = cells.table.keys.decimal
    if decimal != "," and not pc.any(pc.match_substring(text, ",")).as_py():
        return text
    if decimal == ".":
        grouped = pc.match_substring_regex(text, _GROUPED)
        return pc.if_else(grouped, pc.replace_substring(text, ",", ""), text)
    with_comma = having(text, _COMMA_NUMBER)
    with_point = having(text, r"^[-+]?[\d,]*\.[\d.,]*(e[-+]?\d+)?$")
    if decimal == "," and with_point.any():
        remedy = "Remove the thousands separators, or the key `decimal`."
        raise cells.refuse(with_point, "has a point, though `decimal` is a comma", remedy)
    if decimal is None and with_comma.any():
        if _resembles_lists(text.drop_null()):
            raise cells.refuse(
                with_comma,
                "may be a list of two whole numbers or a number with a decimal comma",
                'For decimals, set `decimal: ","`. For lists of scores, set `decimal: "."` and '
                "give the model a `reduce`.",
            )
        could_be_thousands = having(text, _THOUSANDS)
        if with_point.any() or not (with_comma & ~could_be_thousands).any():
            raise cells.refuse(
                with_comma,
                "has a comma that may mark decimals, thousands or a list",
                'Set `decimal` to "," for decimals or to "." for thousands.',
            )
    return pc.if_else(with_comma, pc.replace_substring(text, ",", "."), text)


def _resembles_lists(text: pa.Array) -> bool:
    """Programs write decimals all to one width, or without trailing zeros, and 1 in 10 as x,0y."""
    widths = pc.utf8_length(pc.replace_substring_regex(text, "^[^,]*", ""))
    return bool(
        having(text, r"[1-9]\d*,\d\d").sum() >= MIN_LISTS
        and not having(text, r",0\d").any()
        and having(text, r",\d+0$").any()
        and len(widths.unique()) > 1
    )


def _without(text: pa.Array, unwanted: pa.Array) -> pa.Array:
    return pc.if_else(unwanted, None, text) if pc.any(unwanted).as_py() else text


def _floats(values: pa.Array) -> Floats:
    numbers: Floats = values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return numbers
