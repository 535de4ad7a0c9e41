"""Running a model's exports as a user would: in Python, real R and real LibreOffice.

Each function takes jobs, and returns an `Answer` for each.
"""

import json
import subprocess
import warnings
from functools import cache
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
import openpyxl
import pandas as pd


class Job(NamedTuple):
    model: Any
    row: dict
    on_unlike: str = "raise"


class Answer(NamedTuple):
    probabilities: list[float]  # empty if the sample was refused
    label: str | None
    message: str  # of the refusal or the warning


@cache
def exported(model, format):
    return model.equation(format)


@cache
def python_module(model):
    exec(exported(model, "python"), module := {})
    return module


def in_python(jobs, _folder):
    def answer(model, row, on_unlike):
        module = python_module(model)
        with warnings.catch_warnings(record=True, action="always") as warned:
            try:
                probabilities = module["predict_proba"](row, on_unlike)
            except ValueError as error:
                return Answer([], None, str(error))
            label = module["predict"](row, on_unlike)
        message = str(warned[0].message) if warned else ""
        return Answer([probabilities[name] for name in model.classes_], label, message)

    return [answer(*job) for job in jobs]


R_ANSWER = """
answer <- function(script, row, on_unlike) {
  said <- ""
  note <- function(problem) said <<- conditionMessage(problem)
  result <- tryCatch(withCallingHandlers(
    c(script$predict_class(row, on_unlike), sprintf("%.17g", script$predict_proba(row, on_unlike))),
    warning = function(problem) { note(problem); invokeRestart("muffleWarning") }
  ), error = function(problem) { note(problem); "" })
  cat(gsub("\\\\s", " ", said), result, sep = "\\t")
  cat("\\n")
}
"""


def _r_value(value):
    if isinstance(value, str):
        return json.dumps(value)
    return "NA" if pd.isna(value) else str(value).upper()


def in_r(jobs, folder):
    """A job's row may also be R code that makes one."""
    scripts, lines = {}, [R_ANSWER]
    for model, row, on_unlike in jobs:
        if model not in scripts:
            name = scripts[model] = f"model{len(scripts)}"
            (folder / f"{name}.R").write_text(exported(model, "r"))
            lines.append(f'source("{name}.R", {name} <- new.env())')
        if not isinstance(row, str):
            values, names = (",\n".join(map(_r_value, own)) for own in (row.values(), row))
            row = f"setNames(list({values}), c({names}))"
        lines.append(f'answer({scripts[model]}, {row}, "{on_unlike}")')
    (folder / "jobs.R").write_text("\n".join(lines))
    command = ["env", "LC_ALL=C.UTF-8", "Rscript", "jobs.R"]
    printed = subprocess.check_output(command, cwd=folder, encoding="utf-8")
    fields = (line.split("\t") for line in printed.splitlines())
    return [Answer([*map(float, rest)], label or None, said) for said, label, *rest in fields]


def _below(sheet, heading):
    return next(cell.offset(row=1) for cell in sheet["E"] if cell.value == heading)


def typed_into_workbook(model, row, on_unlike):
    book = openpyxl.load_workbook(BytesIO(exported(model, "excel")))
    for name, cell in book["Sample"].iter_rows(min_row=4, max_col=2):
        if name.value is not None and not pd.isna(value := row[name.value]):
            cell.value = value.item() if isinstance(value, np.generic) else value
            if isinstance(value, str):
                cell.data_type = "s"
            else:  # as when it is pasted from another sheet
                cell.number_format = "General"
    if on_unlike == "warn":
        _below(book["Sample"], "If the sample is unlike the training data").value = "warn"
    return book


def in_libreoffice(jobs, folder):
    files = [folder / f"{k}.xlsx" for k in range(len(jobs))]
    for job, file in zip(jobs, files, strict=True):
        typed_into_workbook(*job).save(file)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    convert = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "out"]
    subprocess.run([*convert, *files], check=True, timeout=900, capture_output=True)

    def answer(file):
        sheet = openpyxl.load_workbook(folder / "out" / file.name, data_only=True)["Sample"]
        results = [cell.value for cell in sheet["F"][3:] if cell.value not in (None, "")]
        remarks = [cell.value for cell in sheet["C"][3:]]
        message = " ".join(filter(None, [_below(sheet, "Warning").value, *remarks]))
        if results in ([], ["Check the values"]):
            return Answer([], None, message)
        return Answer(results[:-1], results[-1], message)

    return list(map(answer, files))
