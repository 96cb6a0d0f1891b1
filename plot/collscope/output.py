"""The folder of figures."""

import base64
import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from html import unescape
from pathlib import Path

import pandas as pd
from fontTools import subset  # type: ignore[import-untyped,unused-ignore]
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont

from collscope.csv_files import write_csv
from collscope.errors import InputError
from collscope.layout import Drawing
from collscope.style import Line, line_styles
from collscope.tables import Table


class Folder:
    def __init__(self, path: Path, formats: Sequence[str]):
        self._path = path
        self._formats = formats
        self._names: set[str] = set()
        self._styles: dict[str, Line] = {}

    def styles(self, summary: pd.DataFrame) -> dict[str, Line]:
        """Those in the folder's styles.json, which users may edit, and new ones for the rest."""
        path = self._path / "styles.json"
        try:
            stored = json.loads(path.read_bytes()) if path.is_file() else {}
            known = {name: Line(**style).checked() for name, style in stored.items()}
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(f"{path} is damaged: {error}; mend or remove it") from error
        rivals = [rows["algorithm"] for _, rows in summary.groupby(["collective", "library"])]
        self._styles = line_styles(summary["algorithm"], rivals, known)
        return self._styles

    def save(self, item: Drawing | Table) -> Iterator[Path]:
        """Writes the data first, and then each form."""
        if not self._names:
            self._path.mkdir(parents=True, exist_ok=True)
            styles = {name: asdict(style) for name, style in self._styles.items()}
            (self._path / "styles.json").write_text(json.dumps(styles, indent=2) + "\n")
        name, copies = item.name, 1
        while name.lower() in self._names:
            copies += 1
            name = f"{item.name}-{copies}"
        self._names.add(name.lower())
        write_csv(item.data, self._path / f"{name}.csv")
        yield self._path / f"{name}.csv"
        for extension in ["tex", "md"] if isinstance(item, Table) else self._formats:
            path = self._path / f"{name}.{extension}"
            if isinstance(item, Table):
                path.write_text(item.latex() if extension == "tex" else item.markdown(), "utf-8")
            elif extension == "svg":
                path.write_text(_svg_with_font(item.figure), "utf-8")
            else:
                # Without a date, the same figure is the same file.
                item.figure.savefig(
                    path, metadata={"CreationDate": None} if extension == "pdf" else None
                )
            if isinstance(item, Drawing):
                item.figure.set_layout_engine("none")  # the first form's layout serves all
            yield path


def _svg_with_font(figure: Figure) -> str:
    """Text stays text, and the file carries the glyphs that it needs."""
    buffer = io.StringIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    svg = buffer.getvalue()
    options = subset.Options(drop_tables=["FFTM", "MATH", "GSUB"])
    font = subset.load_font(str(findfont("DejaVu Sans")), options)
    subsetter = subset.Subsetter(options)
    subsetter.populate(text=unescape("".join(re.findall(r">([^<]*)</(?:text|tspan)>", svg))))
    subsetter.subset(font)
    data = io.BytesIO()
    font.save(data)
    source = f"url(data:font/ttf;base64,{base64.b64encode(data.getvalue()).decode()})"
    rule = f"<style>@font-face {{font-family: 'DejaVu Sans'; src: {source}}}</style>"
    return svg.replace("<defs>", f"<defs>\n  {rule}", 1)
