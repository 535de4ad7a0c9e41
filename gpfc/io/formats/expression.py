"""Formats for gene expression: GenePattern's GCT and CLS, and GEO's series matrix."""

import re
from collections import Counter

import numpy as np

from gpfc.errors import GpfcError
from gpfc.io.cells import tidied
from gpfc.io.formats.splitting import split_rows
from gpfc.io.grid import MISSING, USUAL_MISSING, Grid, text_array
from gpfc.io.options import Options
from gpfc.io.rows import grid_of
from gpfc.io.spelling import option
from gpfc.io.transpose import transposed
from gpfc.wording import listed

# Submitters write `n/a` for a class of samples, such as those that had no treatment.
_MISSING_IN_GEO = MISSING - USUAL_MISSING | {"", "null", "na", "nan"}


def read_gct(text: str, options: Options) -> Grid:
    """Read version 1.2 or 1.3. The later one can annotate the samples as well as the genes."""
    rows = split_rows(text, "\t")
    sizes = [int(size) for size in " ".join(rows[1]).split()]
    n_genes, n_samples, n_gene_notes, n_sample_notes = sizes if len(sizes) > 2 else [*sizes, 1, 0]
    first = 1 + n_gene_notes
    grid = grid_of(rows.after(2), 0, n_sample_notes)
    if grid.cells.shape != (n_genes, first + n_samples):
        raise GpfcError(
            f"Its second row announces {n_genes:,} genes and {n_samples:,} samples, but it holds "
            f"{len(grid):,} and {len(grid.names) - first:,}. Get the whole file, or mend that row."
        )
    for row in range(3, 3 + n_sample_notes):
        grid.column_annotations[rows[row][0]] = _padded(rows[row], len(grid.names))
    return transposed(grid, options, range(first))


def read_cls(text: str, n_samples: int, name: str) -> tuple[np.ndarray, list[str]]:
    """Return the labels, which are in the order of the samples, and notes on how they were read."""
    lines = [line for line in map(tidied, text.split("\n")) if line]
    if len(lines) < 3 or not lines[1].startswith("#") or lines[0].startswith("#"):
        raise GpfcError(
            "A CLS file of classes has a row of counts, a # row of names, and the labels. Mend it."
        )
    names, codes = lines[1][1:].split(), " ".join(lines[2:]).split()
    if len(codes) != n_samples:
        raise GpfcError(
            f"It has {len(codes):,} labels for {n_samples:,} samples. "
            f"Give the file that belongs to the data, or set {option('genes_in_rows')}."
        )
    seen, numbers = list(dict.fromkeys(codes)), [str(place) for place in range(len(names))]
    if set(seen) <= set(names):
        return text_array(codes), []
    order = numbers if set(seen) <= set(numbers) else seen
    if len(order) != len(names):
        raise GpfcError(f"Its labels {listed(seen)} do not fit its names {listed(names)}. Mend it.")
    meaning = dict(zip(order, names, strict=True))
    notes = [f"In {name}, {', '.join(f'{code} is {label}' for code, label in meaning.items())}."]
    # GenePattern counts the names by the code. GSEA takes them in the order of first appearance.
    if all(code.isdecimal() for code in seen) and seen != sorted(seen, key=int):
        other = seen if order is numbers else sorted(seen, key=int)
        renamings = [f"{meaning[c]}={new}" for c, new in zip(other, names, strict=False)]
        notes.append(
            f"The codes in {name} first appear out of order, and GenePattern and GSEA read such a "
            f"file differently. For the other reading, set {option('classes', renamings)}."
        )
    return text_array([meaning[code] for code in codes]), notes


def read_geo(text: str, options: Options) -> Grid:
    """Read a series matrix. Its samples' titles, sources and characteristics are annotations."""
    end = text.rfind("\n!series_matrix_table_end")
    if end < 0:
        raise GpfcError("It ends before !series_matrix_table_end. Download it again.")
    start = text.find("\n", text.rfind("\n!", 0, end) + 1) + 1
    rows = split_rows(text[start:end], "\t", first_line=1 + text.count("\n", 0, start))
    if len(rows) < 2:
        raise GpfcError(
            "Its series matrix has no values, as is usual for sequencing. Give the series' "
            "supplementary table of counts."
        )
    grid = grid_of(rows, 0, missing=_MISSING_IN_GEO)
    grid.column_annotations, notes = _sample_annotations(text[:start], len(grid.names))
    grid.notes += notes
    return transposed(grid, options)


def _sample_annotations(header: str, width: int) -> tuple[dict[str, list[str]], list[str]]:
    """Return the annotations, each with a value for every column of the table, and notes."""
    plain: dict[str, list[str]] = {}
    channels: dict[str, dict[str, list[str]]] = {}
    seen: Counter[tuple[str, str, int]] = Counter()
    for key, line in re.findall(r"^!Sample_(\w+)(\t.*)", header, re.MULTILINE):
        values = _padded([cell.strip().strip('"') for cell in line.split("\t")], width)
        if key.startswith(("title", "source_name")):
            plain[key] = values
        elif key.startswith("characteristics"):
            channel = key.removeprefix("characteristics")
            has_no_key = any(value and ":" not in value for value in values)
            for column, value in enumerate(values):
                name, text = map(str.strip, value.split(":", 1)) if ":" in value else (key, value)
                # A row with values that have no key is numbered alike for all of the samples.
                seen[key, channel, column] += has_no_key
                seen[name, channel, column] += name != key
                if value:
                    repeats = seen[name, channel, column] - 1
                    of_name = channels.setdefault(name + f".{repeats}" * bool(repeats), {})
                    of_name.setdefault(channel, _padded([], width))[column] = text
    notes = []
    for name, by_channel in channels.items():
        if len(by_channel) > 1:
            plain |= {name + channel: values for channel, values in by_channel.items()}
            # One channel is often a common reference. Then the bare name means the other.
            by_channel = {c: values for c, values in by_channel.items() if len({*values[1:]}) > 1}
            notes += [
                f"{name!r} stands for {name + c!r}." for c in by_channel if len(by_channel) == 1
            ]
        if len(by_channel) == 1:
            (plain[name],) = by_channel.values()
    if numbered := [name for name in plain if re.search(r"\.\d+(_ch\d)?$", name)]:
        notes.append(f"Characteristics that repeat a name are numbered: {listed(numbered)}.")
    return plain, notes


def _padded(values: list[str], count: int) -> list[str]:
    return (values + [""] * count)[:count]
