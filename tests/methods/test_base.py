"""What every estimator inherits: declared parameters, docstrings, pickling and safe refits."""

import inspect
import json
import pickle
import pydoc
import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone

import gpfc
from gpfc import GPFC, FormulaClassifier, GpfcError
from gpfc.methods import METHODS, method_class
from gpfc.methods.base import training_table
from gpfc.methods.base.context import searching

SMALL = {"population_size": 30, "generations": 2, "random_state": 0}


class Declaring(GPFC):
    max_depth = 4
    penalty: float = 0.5
    window: tuple[int, int] = (1, 2)


class PassingOn(GPFC):
    def __init__(self, penalty=0.5, **settings):
        self.penalty = penalty
        super().__init__(**settings)


class Naming(GPFC):
    def __init__(self, penalty=0.5, population_size=30, generations=2, random_state=0):
        super().__init__(
            population_size=population_size, generations=generations, random_state=random_state
        )
        self.penalty = penalty


@pytest.mark.parametrize("kind", [Declaring, PassingOn, Naming])
def test_a_subclass_has_parameters_of_its_own_and_loads_without_its_code(kind, genes):
    model = clone(kind(penalty=2.0, **SMALL)).fit(*genes)
    loaded = gpfc.load(model.to_json())
    assert (loaded.method, loaded.own_parameters["penalty"], loaded.generations) == (
        kind.__name__,
        2,
        2,
    )
    np.testing.assert_array_equal(loaded.transform(genes[0]), model.transform(genes[0]))
    with pytest.raises(GpfcError, match="holds no code"):
        loaded.fit(*genes)


def test_a_declared_parameter_is_checked_by_its_annotation():
    assert Declaring(window=[3, 4]).checked_parameters()["window"] == (3, 4)
    with pytest.raises(GpfcError, match="penalty must be a number, not 'high'"):
        Declaring(penalty="high").checked_parameters()
    with pytest.raises(GpfcError, match="max_depth must be a whole number from 1 to 100"):
        Declaring(max_depth=0).checked_parameters()
    with pytest.raises(TypeError, match="unexpected keyword argument 'penalti'"):
        Declaring(penalti=1)


@pytest.mark.parametrize("kind", [*map(method_class, METHODS), FormulaClassifier])
def test_help_leads_to_every_parameter_with_its_default_and_to_every_attribute(kind, genes):
    page, parameters = pydoc.plain(pydoc.render_doc(kind)), inspect.signature(kind).parameters
    assert all(str(parameter) in page for parameter in parameters.values())
    see_also = [pydoc.locate(name) for name in re.findall(r"(gpfc\.[\w.]+) : ", kind.__doc__)]
    own, *others = (re.findall(r"(?m)^(\w+) : ", inspect.getdoc(k)) for k in [kind, *see_also])
    assert {name for name in own if not name.endswith("_")} <= parameters.keys()
    model = FormulaClassifier(GPFC(**SMALL)) if kind is FormulaClassifier else kind(**SMALL)
    fitted = {name for name in vars(model.fit(*genes)) if re.fullmatch(r"[a-z]\w+_", name)}
    assert fitted | parameters.keys() <= set(own).union(*others)


@pytest.mark.parametrize("name", [name for name in gpfc.__all__ if name != "__version__"])
def test_every_public_name_has_an_example(name):
    assert ">>>" in getattr(gpfc, name).__doc__


def test_load_refuses_a_parameter_of_the_wrong_type(genes):
    document = json.loads(GPFC(**SMALL).fit(*genes).to_json())
    document["parameters"]["generations"] = "banana"
    with pytest.raises(GpfcError, match=r"damaged.*generations must be a whole number.*'banana'"):
        gpfc.load(json.dumps(document))


def test_a_pickle_holds_the_model_as_json_and_names_no_internal_class(genes):
    X, y = genes[0], pd.to_datetime(np.where(genes[1] == "tumour", "2020-01-01", "2021-01-01"))
    model = FormulaClassifier(GPFC(**SMALL)).fit(X, y.astype("int64").astype("uint64"))
    data = pickle.dumps(model, protocol=0)
    assert b"gpfc-model" in data
    assert set(re.findall(rb"c(gpfc\.\w+)", data)) == {b"gpfc.methods"}
    again = pickle.loads(data)
    np.testing.assert_array_equal(again.predict(X), model.predict(X), strict=True)
    assert list(again.feature_names_in_) == list(X.columns)


@pytest.mark.parametrize("wrap", [lambda model: model, FormulaClassifier])
def test_a_failed_or_interrupted_refit_leaves_the_estimator_as_it_was(wrap, genes):
    def interrupt(*_):
        raise KeyboardInterrupt

    X, y = genes
    model = wrap(GPFC(**SMALL)).fit(X, y)
    before = dict(vars(model))
    with pytest.raises(GpfcError, match="only one class"):
        model.fit(X.iloc[:, :3], ["a"] * len(X))
    with pytest.raises(KeyboardInterrupt), searching(observer=interrupt):
        model.fit(X.to_numpy()[:, :3], y)
    assert vars(model).keys() == before.keys()
    assert all(value is before[name] for name, value in vars(model).items())


def test_scaling_a_table_in_blocks_changes_nothing(genes, monkeypatch):
    X, y = genes[0].to_numpy() * (genes[0].to_numpy() > 5), genes[1]
    expected = gpfc.RobustGPFC(**SMALL).fit_transform(X, y)
    monkeypatch.setattr(training_table, "_BLOCK_CELLS", 3 * len(X))
    for table in X, sparse.csr_array(X):
        np.testing.assert_array_equal(gpfc.RobustGPFC(**SMALL).fit_transform(table, y), expected)
