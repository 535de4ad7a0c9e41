"""Exported equations give the model's probabilities, in Python, real R and real LibreOffice."""

import re
import subprocess
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import ClassVar

import numpy as np
import openpyxl
import pandas as pd
import pytest
from exports import Job, in_libreoffice, in_python, in_r

import gpfc
from gpfc import GpfcError
from gpfc.extend import FeatureConstructor
from gpfc.gp.trees import primitives
from gpfc.gp.trees.printing import from_prefix
from gpfc.preprocessing.scaling import SCALINGS

STORED = Path(__file__).parents[1] / "stored"
NAMES = ["=A1", 'a"b', "it's\\n", "Größe $x_1$", "line\nbreak", "5"]

EXPORTS = [
    in_python,
    *(pytest.param(own, marks=pytest.mark.slow) for own in (in_r, in_libreoffice)),
]


class Given(FeatureConstructor):
    """Has one formula for each primitive, and one with constants."""

    encodes_categories: ClassVar[bool] = True
    intervals: bool = True
    feature_coverage: float = 0.8

    def searches(self, builder, labels):
        n = len(builder.columns)
        for k, row in enumerate(primitives.TABLE):
            operands = [f"+ x{(k + j) % n} * x{(k + j + 3) % n} 0.37" for j in range(row.arity)]
            builder.found.append(from_prefix(" ".join([row.symbol, *operands]), n, {}))
        builder.found.append(from_prefix(f"- / x{n - 1} -2.5 x0", n, {}))
        return []


CASES = {
    "two classes": (2, {"scaling": "standard"}, {"threshold": 0.3}),
    "no missing values": (3, {"scaling": "clipped", "intervals": False}, {}),
    "ternary": (3, {"scaling": "ternary"}, {}),
    "cpm": (3, {"scaling": "robust"}, {"normalize": "cpm", "covariates": ["5"]}),
    "clr": (2, {"scaling": "none"}, {"normalize": "clr"}),
    "rank": (2, {"scaling": "log"}, {"normalize": "rank"}),
    "rank scaling": (2, {"scaling": "rank"}, {}),
    "format 1": None,
}


@cache
def case(name):
    """Return a model, some new rows, and its probabilities for them."""
    if name == "format 1":
        model = gpfc.load(STORED / "model_1.json")
        X = gpfc.read_table(STORED / "patients.csv", columns=model.required_features_)[0]
        return model, pd.read_csv(STORED / "patients.csv")[:6], model.predict_proba(X)[:6]
    n_classes, settings, options = CASES[name]
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.gamma(3, 2, (66, len(NAMES))).round(3), columns=NAMES)
    y = np.array(["=ill", 'we"ll', "β"])[pd.qcut(X["=A1"] - X["5"], n_classes, labels=False)]
    X["=smoker"] = random.choice(["no", "=yes", 'Ex "β"'], len(X))
    if settings.get("intervals", True):
        X = X.mask(random.random(X.shape) < 0.15)
        X.loc[64, NAMES[:-1]] = 0.0
    model = gpfc.FormulaClassifier(Given(**settings), **options).fit(X[:58], y[:58])
    return model, X[58:].reset_index(drop=True), model.predict_proba(X[58:])


def test_the_cases_cover_every_scaling():
    assert {own[1]["scaling"] for own in CASES.values() if own} == set(SCALINGS)


def test_the_python_module_is_ascii_and_needs_only_numpy():
    source = case("two classes")[0].equation("python")
    assert source.isascii()
    assert set(re.findall(r"(?m)^(?:import|from) (\w+)", source)) == {"numpy", "re", "warnings"}


# Each column's categories, and the one that each of some values means. None is a missing value.
SPELLINGS = {
    "words": (
        ["None", "NA", "Große Tür", "3-5", "{=a*}"],
        {"None": "None", "none": "None", "NA": "NA", " 3-5": "3-5", "{=A*}": "{=a*}", "n/a": None}
        | {"GROSSE \xa0TU\u0308R ": "Große Tür", "große tür": "Große Tür", None: None},
    ),
    "genotypes": (["AA", "Aa", "aa", "other"], {"Aa": "Aa", "aa ": "aa", "OTHER": "other"}),
    "codes": (["01", "2", "2.50", "03", "3"], {1: "01", 2.0: "2", "2.0": "2", 2.5: "2.50"}),
    "letters": (["F", "True", "nan"], {False: "F", True: "True", "nan": "nan", np.nan: None}),
}
NOT_MATCHED = [
    ("words", "{=ab}", "'3-5'"),  # an unseen category, so the known ones are listed
    ("words", 46086, "'3-5'"),  # 3-5 as a spreadsheet's date
    ("genotypes", "aA", "'Aa'"),
    ("codes", "1", "'01'"),
    ("codes", 3, "as text|colClasses"),  # could be 03 or 3
    ("letters", 0, "'F'"),
]


class EachColumn(FeatureConstructor):
    encodes_categories: ClassVar[bool] = True
    intervals: bool = True

    def searches(self, builder, labels):
        n = len(builder.columns)
        builder.found += [from_prefix(f"x{k}", n, {}) for k in range(n)]
        return []


@cache
def categorical_model():
    random = np.random.default_rng(0)
    X = pd.DataFrame({name: random.choice(own[0], 90) for name, own in SPELLINGS.items()})
    model = gpfc.FormulaClassifier(EachColumn()).fit(X.astype("category"), np.arange(90) % 2)
    return model, {name: own[0][0] for name, own in SPELLINGS.items()}


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_matches_a_category_in_each_spelling_and_guesses_none(export, tmp_path):
    model, usual = categorical_model()
    pairs = [(name, *pair) for name, own in SPELLINGS.items() for pair in own[1].items()]
    jobs = [Job(model, usual | {name: given}) for name, given, _ in pairs + NOT_MATCHED]
    answers = export(jobs, tmp_path)
    for (name, given, meant), answer in zip(pairs, answers, strict=False):
        expected = model.predict_proba(pd.DataFrame([usual | {name: meant}]))[0]
        assert answer.probabilities == pytest.approx(expected, abs=1e-9, rel=0), given
    for (_, given, reason), answer in zip(NOT_MATCHED, answers[len(pairs) :], strict=True):
        assert not answer.probabilities and re.search(reason, answer.message), given


@pytest.mark.slow
def test_r_takes_what_read_csv_makes_of_categories(tmp_path):
    model, usual = categorical_model()
    pd.DataFrame([usual]).to_csv(tmp_path / "new.csv", index=False)  # 01 becomes 1, and F FALSE
    options = ["", ", stringsAsFactors = TRUE", ', colClasses = "factor"']
    answers = in_r([Job(model, f'read.csv("new.csv"{own})[1, ]') for own in options], tmp_path)
    expected = model.predict_proba(pd.DataFrame([usual]))
    np.testing.assert_allclose([own.probabilities for own in answers], [*expected] * 3, atol=1e-9)


def test_the_workbooks_category_cells_are_text():
    sheet = openpyxl.load_workbook(BytesIO(case("two classes")[0].equation("excel")))["Sample"]
    cells = sheet.iter_rows(min_row=4, max_col=2)
    assert [name.value for name, cell in cells if cell.number_format == "@"] == ["=smoker"]


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_gives_the_models_answers(export, tmp_path):
    jobs = [Job(case(n)[0], row, "warn") for n in CASES for row in case(n)[1].to_dict("records")]
    expected = [row for n in CASES for row in case(n)[2]]
    for answer, own in zip(export(jobs, tmp_path), expected, strict=True):
        assert answer.probabilities == pytest.approx(own, abs=1e-9, rel=0)


def test_no_name_becomes_a_formula_in_the_workbook():
    texts = {"=A1", "=ill", "=yes", "=smoker", "{=a*}"}
    models = case("two classes")[0], categorical_model()[0]
    books = [openpyxl.load_workbook(BytesIO(model.equation("excel"))) for model in models]
    cells = [cell for book in books for sheet in book for row in sheet.iter_rows() for cell in row]
    found = {(cell.value, cell.data_type) for cell in cells if cell.value in texts}
    assert found == {(text, "s") for text in texts}


def test_the_text_can_be_worked_out_by_hand():
    X = pd.DataFrame(np.random.default_rng(0).normal(50, 9, (80, 2)), columns=["a", "b"])
    constructor = gpfc.RobustGPFC(population_size=50, generations=3, random_state=0)
    model = gpfc.FormulaClassifier(constructor, positive_class="ill")
    model.fit(X, np.where(X.a > X.b, "ill", "well"))
    text, row = model.equation(), {"a": 52.0, "b": 49.0}
    assert "The probability of the class ill is" in text
    scalings = re.findall(r"(?m)^  z\[(\w)\] = (.*); if missing", text)
    z = {name: eval(scaling, {"x": row[name]}) for name, scaling in scalings}
    formulas = re.findall(r"(?m)^  (cf\d+) = (.*)", text)
    values = {name: eval(written, {"z": z, "a": "a", "b": "b"}) for name, written in formulas}
    score = eval("(" + re.search(r"(?s)  score = (.*?)\n\n", text)[1] + ")", values)
    expected = model.predict_proba(pd.DataFrame([row]))[0, 0]
    assert 1 / (1 + np.exp(-score)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["two classes", "cpm", "rank scaling", "format 1"])
def test_real_latex_compiles_the_equation(name, tmp_path):
    body = case(name)[0].equation("latex").replace("β", "b")  # Greek needs a Unicode engine
    page = rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "page.tex").write_text(page, encoding="utf-8")
    subprocess.run(["pdflatex", "-halt-on-error", "page.tex"], cwd=tmp_path, check=True)
    assert "score" in subprocess.check_output(["pdftotext", tmp_path / "page.pdf", "-"], text=True)


def test_what_has_no_equation_says_why(genes):
    small = {"population_size": 20, "generations": 2, "random_state": 0}
    with pytest.raises(GpfcError, match="needs the classifier 'logistic'"):
        gpfc.FormulaClassifier(gpfc.GPFC(**small), "knn").fit(*genes).equation()
    own = gpfc.FormulaClassifier(gpfc.GPFC(**small, engine="deap", functions=[np.hypot])).fit(
        *genes
    )
    assert "hypot(z[" in own.equation()
    with pytest.raises(GpfcError, match="cannot translate"):
        own.equation("r")
