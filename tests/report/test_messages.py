"""The structure of a message, and not its wording, decides what the report does with it."""

import pickle

from evalspec.core.messages import COUNT, Message, advise, counted, facts, prefixed, statements
from evalspec.report.advice import Advice
from evalspec.results.migrations import released_message
from evalspec.results.records import StudyWarning
from evalspec.results.store import FILE, load_records, save_records
from tests.helpers import run, variants
from tests.report.text import report_text

WARNING = Message(counted(f"Only {COUNT} of {COUNT} are new.", 1200, 4.0), advise("Raise it."))


def test_wording_does_not_make_advice():
    advice, label = Advice(), "St. Mary's. A `code` name"
    assert advice.take(Message(f"We studied {label}.", WARNING)) == (
        f"We studied {label}. Only 1,200 of 4.0 are new."
    )
    assert advice.reasons == {"Raise it.": f"We studied {label}."}


def test_the_advice_of_a_note_reaches_the_authors_alone():
    table = variants()
    results = run(table.assign(good=-table.good), models={"m": {"column": "good"}})
    text = report_text(results.records)
    assert "Performance is below chance. Check the score's `direction`." in text.pop("notes")
    assert "Performance is below chance." in text["performance"]
    assert not [anchor for anchor, own in text.items() if "`direction`" in own]


def test_a_prefix_joins_the_first_statement():
    assert facts(prefixed("Axis a: ", WARNING)) == "Axis a: Only 1,200 of 4.0 are new."


def test_a_message_reaches_a_worker_whole():
    assert pickle.loads(pickle.dumps(WARNING)).statements == WARNING.statements


def test_stored_results_keep_the_statements(tmp_path):
    texts = [WARNING, advise("Only advice."), "Plain text. It names a `key`."]
    warnings = [StudyWarning(task=None, message=text) for text in texts]
    save_records(run().records.model_copy(update={"warnings": warnings}), tmp_path / FILE)
    loaded = [found.message for found in load_records(tmp_path).warnings]
    assert loaded == texts
    assert [*map(statements, loaded)] == [*map(statements, texts)]


def test_released_messages_are_divided_and_read_the_same():
    text = "Only 1,200 rows and 007 others, or 2.50 and 3.5 units (Li et al. 2020). Set `seeds`."
    message = released_message(text)
    assert message == text
    assert [(own.counts, own.is_advice) for own in message.statements] == [
        ((1200, 3.5), False),
        ((), True),
    ]
