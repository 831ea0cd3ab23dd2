import csv
import io

from hypothesis import example, given
from hypothesis import strategies as st

from exports.output.csv_escaping import escape_formula, serialize_csv
from exports.tables.network_tables import Table

TEXT = st.text(alphabet="aé ,\"\n\r\t\0=+-@'", max_size=4)
NUMBER = st.none() | st.integers() | st.floats()


def serialize_with_csv_module(rows):
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(escape_formula, row) for row in rows)
    return buffer.getvalue()


@given(st.lists(st.tuples(TEXT, NUMBER, st.booleans())))
@example([("plain", -1, True)] * 1000 + [("=a,b", None, False)])
def test_serialization_matches_the_csv_module(rows):
    columns = {"=text": str, "a,b": float | None, "flag": bool}
    formatted = [(text, number, str(flag).lower()) for text, number, flag in rows]
    assert "".join(serialize_csv(Table(columns, rows))) == serialize_with_csv_module(
        [columns, *formatted]
    )


def test_a_single_empty_cell_is_quoted():
    assert "".join(serialize_csv(Table({"text": str}, [("",), ("a",)]))) == 'text\n""\na\n'
