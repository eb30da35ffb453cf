"""Cells as points in time. A date that could be read in two ways is never guessed."""

import re
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from evalspec.core.arrays import Floats, Mask
from evalspec.core.prose import quote
from evalspec.data.cells import Cells
from evalspec.data.codes import placeholder_error, refuse_codes
from evalspec.data.numbers import parse_numbers, read_numbers
from evalspec.spec.files import NOT_DATES

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?((?:[T ]\d.*)?)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})((?: \d.*)?)")
_NAMED_MONTH = re.compile(
    r"(?=.*\b\d{4}\b).*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).*", re.I
)
_COMPACT = re.compile(r"((?:19|20)\d\d)(0\d|1[0-2])([0-3]\d)")
# SAS and Stata write 07JAN2015, and SAS adds a time after a colon.
_RUN_TOGETHER = re.compile(r"^(\d\d?)([A-Za-z]{3})(\d{4})\b:?")
_DAY, _MONTH, _YEAR = r"(0[1-9]|[12]\d|3[01])", "(0[1-9]|1[0-2])", r"(19|20)\d\d"
# Dates that would be in the wrong order as numbers, with each format's width.
_UNSORTED = {
    "%d%m%Y": (8, _DAY + _MONTH + _YEAR),
    "%m%d%Y": (8, _MONTH + _DAY + _YEAR),
    "%m%Y": (6, _MONTH + _YEAR),
    "%m.%Y": (7, rf"{_MONTH}\.{_YEAR}"),
    "%d%m%y": (6, rf"(?!{_YEAR}{_MONTH}){_DAY}{_MONTH}\d\d"),
    "%m%d%y": (6, rf"{_MONTH}{_DAY}\d\d"),
}
# Where the calendars of spreadsheets and databases start or end, and what clerks enter for "never".
_PLACEHOLDER = re.compile(
    r"(0001|1753|1800|190[014]|19[67]0|2[12]00)-01-01|(1899|1969|2099)-12-3[01]|(2[3-9]|[3-9]).*"
)
# Two-digit years are placed so that the latest is no later than this.
LAST_SHORT_YEAR = 2049
_ASK = 'Give `date_format`, such as "%d/%m/%Y" or "%m/%d/%y".'


class Times(NamedTuple):
    # Days since 1970 for dates, and otherwise the column's own numbers. NaN is missing.
    values: Floats
    are_dates: bool
    are_years: bool = False


def read_times(cells: Cells, date_format: str | None) -> Times:
    found = cells.categories()
    given = ~found.among(cells.missing_values)
    texts = [value for value, known in zip(found.values, given, strict=True) if known]
    pattern = date_format or cells.table.keys.date_format
    if pattern == NOT_DATES:
        return Times(read_numbers(cells), False)

    def rows_of(chosen: Mask) -> Mask:
        values = np.zeros(len(given), np.bool_)
        values[given] = chosen
        return values[found.codes]

    written = texts
    if all(re.fullmatch(r"(1[89]|2[01])\d\d(\.0)?", text) for text in texts) and not pattern:
        texts, pattern = [text[:4] for text in texts], "%Y"
    if not pattern and all(map(_is_number, texts)) and not _mostly(_COMPACT.pattern, texts):
        numbers, is_text = parse_numbers(cells)
        if not is_text.any():
            _refuse_unsorted_dates(cells, texts, ~np.isnan(numbers))
            refuse_codes(cells, numbers)
            return Times(numbers, False)
    if pattern:
        texts = _with_leading_zeros(texts, pattern)
    else:
        day_first, undecided = _order(texts)
        if undecided.any():
            raise cells.refuse(rows_of(undecided), "may have its day or its month first", _ASK)
        if (converted := _converted_by_spreadsheet(texts)).any():
            raise cells.refuse(
                rows_of(converted),
                "may have its day and month swapped: only dates with a day up to 12 have this "
                "form, as when a spreadsheet program converts what it can read in its own order",
                "Import the original dates as text, or write them all like 2022-12-31.",
            )
        # pandas takes 17,2024 for one number.
        texts = [re.sub(r",(?=\d{4}\b)", ", ", text) for text in texts]
        texts = [_RUN_TOGETHER.sub(r"\1 \2 \3 ", text).strip() for text in texts]
        texts = [_standard(text, day_first) for text in _named_months(texts)]
    parsed = _days(texts, pattern)
    if np.isnan(parsed).any():
        remedy = "Correct it or `date_format`." if pattern else f"{_ASK} Or correct it."
        remedy += " If it stands for an unknown date, list it under `missing`."
        raise cells.refuse(rows_of(np.isnan(parsed)), "cannot be read as a date", remedy)
    real = cells.table.keys.not_missing_in(cells.name)
    placeholders = _placeholders(parsed)
    if "all" not in real and (suspected := placeholders & ~np.isin(written, real)).any():
        span = " to ".join(show_moment(end(parsed[~placeholders]), True) for end in (min, max))
        values = [quote(written[index]) for index in np.flatnonzero(suspected)]
        raise placeholder_error(cells, rows_of(suspected), values, span)
    days = np.full(len(given), np.nan)
    days[given] = parsed
    return Times(days[found.codes], True, pattern == "%Y")


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?", text)) and text.count(".") < 2


def _mostly(form: str, texts: Sequence[str]) -> bool:
    """A few slips or placeholders do not change what a column is."""
    sample = texts[:: len(texts) // 1000 + 1]
    return sum(bool(re.fullmatch(form, text)) for text in sample) >= 0.9 * len(sample)


def _refuse_unsorted_dates(cells: Cells, texts: Sequence[str], given: Mask) -> None:
    texts = [text.removesuffix(".0") for text in texts]
    # A spreadsheet's serial days have five digits, and many would pass with a leading zero.
    if max(map(len, texts)) < 6:
        return
    sample = texts[:: len(texts) // 1000 + 1]
    fitting = [
        f'`date_format: "{pattern}"`'
        for pattern, (width, form) in _UNSORTED.items()
        if _mostly(form, [text.zfill(width) for text in sample])
    ]
    # These two are in order as numbers, until the century or the tenth month.
    years = {text.zfill(6)[:2] for text in texts}
    if _mostly(rf"\d\d{_MONTH}{_DAY}", [text.zfill(6) for text in sample]):
        fitting += ['`date_format: "%y%m%d"`'] * (min(years) < "30" and max(years) > "69")
    if _mostly(rf"{_YEAR}\.([1-9]|1[0-2])", sample) and {len(text) for text in texts} >= {6, 7}:
        fitting.append('`date_format: "%Y.%m"`')
    if fitting:
        raise cells.refuse(
            given,
            "looks like a date, and such dates are not in chronological order as numbers",
            f"Give its format, such as {' or '.join(fitting)}. If the column holds plain numbers, "
            f"set `date_format: {NOT_DATES}`.",
        )


def _with_leading_zeros(texts: list[str], pattern: str) -> list[str]:
    """Stored as a number, 01122015 loses its zero and would be read as 11 February."""
    if not re.fullmatch("(%[dmyY])+", pattern):
        return texts
    width = len(pattern) + 2 * pattern.count("Y")
    return [text.removesuffix(".0").zfill(width) for text in texts]


def _converted_by_spreadsheet(texts: Sequence[str]) -> Mask:
    """Year-first dates that all could be swapped, among year-last dates of which none could."""
    if not (kept := [match for text in texts if (match := _YEAR_LAST.fullmatch(text))]):
        return np.zeros(len(texts), np.bool_)
    days = [int(m[3] or 0) if (m := _YEAR_FIRST.fullmatch(text)) else 0 for text in texts]
    is_split = max(days) <= 12 and all(max(int(m[1]), int(m[3])) > 12 for m in kept)
    return np.array(days, np.bool_) & is_split


def _placeholders(days: Floats) -> Mask:
    """Conventional dates that lie 5 to 20 years from all others, by how long those span."""
    ends = np.unique(days)
    ends = np.union1d(ends[:2], ends[-2:])
    usual = np.isin(days, [day for day in ends if _PLACEHOLDER.fullmatch(show_moment(day, True))])
    if usual.all():
        return ~usual
    first, last = days[~usual].min(), days[~usual].max()
    distance = np.maximum(first - days, days - last)
    apart: Mask = distance > np.clip(last - first, 5 * 365, 20 * 365)
    return usual & apart


def read_moment(text: str, as_date: bool) -> float:
    """A point in time from a spec, or NaN."""
    if not as_date:
        return float(text) if re.fullmatch(r"[-+]?\d{1,20}(\.\d*)?", text) else np.nan
    text = f"{text}-01" if re.fullmatch(r"\d{4}", text) else text
    return np.nan if _YEAR_LAST.fullmatch(text) else float(_days([_standard(text, True)], None)[0])


def earlier(moment: float, span: str, times: Times) -> float:
    """By the calendar. NaN if the span does not suit the column."""
    number, _, unit = span.partition(" ")
    if not unit:
        return np.nan if times.are_years else moment - float(number)
    if not times.are_dates:
        return np.nan
    import pandas as pd

    start = pd.Timestamp(round(moment * 86_400), unit="s")
    offset: dict[str, Any] = {f"{unit.removesuffix('s')}s": int(number)}
    try:
        return moment - (start - (start - pd.DateOffset(**offset))) / pd.Timedelta(days=1)
    except (ValueError, OverflowError):
        return -np.inf


def show_cut(value: float, as_date: bool) -> str:
    """A cut point taken from the data is one row's date, so only its month is shown."""
    return f"about {show_moment(value, True)[:-3]}" if as_date else show_moment(value, False)


def show_moment(value: float, as_date: bool) -> str:
    return str(np.datetime64(int(np.floor(value)), "D")) if as_date else f"{value:.15g}"


def _order(texts: Sequence[str]) -> tuple[bool, Mask]:
    """Whether the day comes first where the year is last, and the cells that this leaves open."""
    matches = [_YEAR_LAST.fullmatch(text) for text in texts]
    first, second = np.array([(int(m[1]), int(m[3])) if m else (0, 0) for m in matches]).T
    # Points are written day first wherever they are used.
    day_first = bool((first > 12).any()) or any(m and m[2] == "." for m in matches)
    settled = day_first != bool((second > 12).any())
    return day_first, (first != second) & (not settled)


def _standard(text: str, day_first: bool) -> str:
    """In the ISO form, or empty."""
    if match := _YEAR_FIRST.fullmatch(text):
        return f"{match[1]}-{match[2]:0>2}-{match[3] or 1:0>2}{_clock(match[4])}"
    if match := _YEAR_LAST.fullmatch(text):
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        return f"{match[4]}-{month:0>2}-{day:0>2}{_clock(match[5])}"
    if match := _COMPACT.fullmatch(text):
        return "-".join(match.groups())
    if len(text) < 40 and _NAMED_MONTH.fullmatch(text):
        import pandas as pd

        with warnings.catch_warnings(action="ignore"):
            return str(pd.to_datetime(text, errors="coerce", utc=True))
    return ""


def _named_months(texts: list[str]) -> list[str]:
    """All at once where they share the first one's form, as one at a time is slow."""
    if len(texts) < 1000 or not _NAMED_MONTH.fullmatch(texts[0]):
        return texts
    import pandas as pd

    with warnings.catch_warnings(action="ignore"):
        moments = pd.to_datetime(texts, errors="coerce", utc=True)
    return list(np.where(moments.isna(), texts, moments.astype(str)).tolist())


def _clock(text: str) -> str:
    return re.sub(r"^[T ](\d):", r" 0\1:", text)


def _days(texts: Sequence[str], pattern: str | None) -> Floats:
    import pandas as pd

    try:
        moments = pd.to_datetime(
            pd.Index(list(texts), dtype=object),
            format=pattern or "ISO8601",
            errors="coerce",
            utc=True,
        )
    except (ValueError, re.error):
        return np.full(len(texts), np.nan)
    if "%y" in (pattern or "") and moments.notna().any():
        moments = _in_one_century(moments)
    # Nanoseconds reach back only to 1677.
    since = moments.tz_localize(None).as_unit("us").to_numpy() - np.datetime64(0, "us")
    return np.asarray(since / np.timedelta64(1, "D"), np.float64)


def _in_one_century(moments: Any) -> Any:
    """Two-digit years, placed so that they span the shortest time: 55 to 94 is 1955 to 1994."""
    import pandas as pd

    years = np.unique(moments.dropna().year % 100)
    latest = int(years[np.argmax(np.diff(years, append=years[0] + 100))])
    latest = LAST_SHORT_YEAR - (LAST_SHORT_YEAR - latest) % 100
    # pandas gives the years 1969 to 2068, so none is too early.
    return moments.where(moments.year <= latest, moments - pd.DateOffset(years=100))
