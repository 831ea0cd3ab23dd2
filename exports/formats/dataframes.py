"""Tables as pandas DataFrames."""

import pandas as pd

from exports.tables.network_tables import Query, Table

_DTYPES = {
    str: "str",
    bool: "bool",
    int: "int64",
    int | None: "Int64",
    float: "float64",
    float | None: "float64",
}


def build_dataframe(table: Table) -> pd.DataFrame:
    """Return `table` with its declared dtypes, even if it has no rows. Text is never parsed."""
    if isinstance(table.rows, Query):
        data_frame = table.rows.engine.fetch_dataframe(table.rows.sql)
        data_frame.columns = pd.Index(list(table.columns))
        return data_frame.astype({name: _DTYPES[kind] for name, kind in table.columns.items()})
    cells = list(zip(*table.rows, strict=True)) or [()] * len(table.columns)
    columns = {
        # str() turns the members of an enumeration into plain text.
        name: pd.Series(
            list(map(str, values) if column_type is str else values), dtype=_DTYPES[column_type]
        )
        for (name, column_type), values in zip(table.columns.items(), cells, strict=True)
    }
    return pd.DataFrame(columns)
