"""Writing a report: one HTML page, and a folder with each table and figure as files."""

from functools import partial
from pathlib import Path
from urllib.parse import quote

from gpfc.errors import GpfcError
from gpfc.files import replacing
from gpfc.io.writing import delimited_text
from gpfc.report import chart_style
from gpfc.report.latex import as_latex
from gpfc.report.pages import embedded, rendered
from gpfc.report.parts import Part, ReportTable
from gpfc.report.sweep.contents import SweepReport
from gpfc.report.sweep.study import MOST_DRAWN

_MOST_EMBEDDED = 500_000  # bytes; a larger file is linked from the folder, to keep the page light
_LISTING = ".written"  # so that only a report's own old files are removed or replaced


def write_report(report: SweepReport, page: Path) -> Path:
    """Write the page and a folder of the same name, and return that folder."""
    with chart_style.applied():
        sections = {
            title: [(part, _files(part)) for part in parts]
            for title, parts in report.sections.items()
        }
    folder = page.with_suffix("")
    html = rendered(
        "sweep/page.html.j2",
        report=report,
        sections=sections,
        link=partial(_link, folder),
        most_drawn=MOST_DRAWN,
    )
    files = {
        f"{part.name}.{suffix}": content
        for parts in sections.values()
        for part, own in parts
        for suffix, content in own.items()
    }
    _fill(folder, files)
    with replacing(page) as stream:
        stream.write(html)
    return folder


def _files(part: Part) -> dict[str, bytes]:
    if isinstance(part, ReportTable):
        return {"csv": delimited_text(part.frame).encode(), "tex": as_latex(part).encode()}
    return chart_style.files_of(part.draw(), part.title)


def _link(folder: Path, name: str, suffix: str, content: bytes) -> str:
    if len(content) > _MOST_EMBEDDED:
        return quote(f"{folder.name}/{name}.{suffix}")
    return embedded(suffix, content)


def _fill(folder: Path, files: dict[str, bytes]) -> None:
    if folder.is_file():
        raise GpfcError(f"{folder} is a file, where the figures would go. Set another --output.")
    folder.mkdir(exist_ok=True)
    present = {file.name for file in folder.iterdir()}
    own = present & set((folder / _LISTING).read_text().split() if _LISTING in present else [])
    if foreign := (present - own) & files.keys():
        raise GpfcError(
            f"{folder / min(foreign)} is not a report's, and would be lost. Set another --output."
        )
    for name in own - files.keys():
        (folder / name).unlink()
    for name, content in ({_LISTING: "\n".join(files).encode()} | files).items():
        with replacing(folder / name) as stream:
            stream.write(content)
