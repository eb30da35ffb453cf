"""`results.json`."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from evalspec.core.errors import EvalspecError, Place, error
from evalspec.core.messages import Message, Statement
from evalspec.core.prose import quote
from evalspec.results.migrations import migrated, released_message
from evalspec.results.records import FORMAT, Records

FILE = "results.json"
# The statements of each message that is more than one plain statement, by its text.
Messages = dict[str, tuple[Statement, ...]]


def save_records(records: Records, path: Path) -> None:
    messages: Messages = {}
    content = records.model_dump(mode="json", context=messages)
    path.write_bytes(to_json(content | {"messages": messages}, indent=1) + b"\n")


def load_records(folder: Path) -> Records:
    path = folder / FILE
    place = Place(str(path))
    try:
        content = json.loads(path.read_bytes())
        if isinstance(content, dict) and content.get("format", FORMAT) != FORMAT:
            message = f"these results are not in format {FORMAT}. Upgrade evalspec-tripod."
            raise error(message, place=place)
        records = Records.model_validate(content, context=_restorer(content))
        with using_stored(folder):
            return migrated(records)
    except EvalspecError:
        raise
    except OSError as cause:
        message = f"cannot read results ({cause.strerror}). Give a folder that `run` wrote."
    except ValidationError as cause:
        first = cause.errors()[0]
        where = ".".join(map(str, first["loc"]))
        message = f"these are not whole evalspec results ({where}: {first['msg']}). Run again."
    except (ValueError, RecursionError) as cause:
        message = f"the file is damaged ({cause}). Run the spec again."
    raise error(message, place=place)


def _restorer(content: object) -> Callable[[str], str]:
    if not isinstance(content, dict) or "messages" not in content:
        return released_message
    stored = TypeAdapter(Messages).validate_python(content["messages"]).values()
    messages = {str(message): message for message in (Message(*own) for own in stored)}
    return lambda text: messages.get(text, text)


@contextmanager
def using_stored(folder: Path) -> Iterator[None]:
    """Records that are each valid may contradict one another, if the file was edited."""
    try:
        yield
    except EvalspecError:
        raise
    except (
        ArithmeticError, AssertionError, AttributeError, LookupError, StopIteration, TypeError,
        ValueError,
    ) as cause:  # fmt: skip
        raise error(
            f"no report can be made from these results ({type(cause).__name__}: {quote(cause)}). "
            "If the file was edited, run the spec again. If not, report this as a bug in evalspec.",
            place=Place(str(folder / FILE)),
        ) from cause


def stored_records(folder: Path) -> Records | None:
    with suppress(EvalspecError):
        return load_records(folder)
    return None
