"""CSV files in which text stays text: a cell that a spreadsheet would take for a formula has a
leading apostrophe in the file, and none in the frame."""

import io
from pathlib import Path
from typing import Any

import pandas as pd

from collscope.data.columns import DESCRIBED

_FORMULA = "[=+\\-@\t\r]"
_TEXT = [*DESCRIBED["text"], "phase", "activity", "path_basis"]
_MAY_BE_EMPTY: dict[Any, Any] = {
    **dict.fromkeys(DESCRIBED["optional_integer"], "Int64"),
    **dict.fromkeys(DESCRIBED["optional_boolean"], "boolean"),
}


def read_csv(source: Path | str) -> pd.DataFrame:
    """Of a file, or of its text. Empty text is "", and an empty number is missing."""
    frame: pd.DataFrame = pd.read_csv(
        io.StringIO(source.read_text("utf-8", "replace") if isinstance(source, Path) else source),
        dtype={**dict.fromkeys(_TEXT, "str"), **_MAY_BE_EMPTY},
        keep_default_na=False,
        na_values=[""],
    )
    for column in frame.columns.intersection(_TEXT):
        frame[column] = frame[column].fillna("").str.replace(f"^'(?={_FORMULA})", "", regex=True)
    return frame


def csv_text(frame: pd.DataFrame) -> str:
    def guarded(text: pd.Series) -> pd.Series:
        return text.str.replace(f"^(?={_FORMULA})", "'", regex=True)

    texts = [name for name in frame if pd.api.types.infer_dtype(frame[name]) == "string"]
    frame = frame.assign(**{str(name): guarded(frame[name]) for name in texts})
    header = list(guarded(frame.columns.to_series()))
    return frame.to_csv(index=False, header=header, float_format="%.13g")
