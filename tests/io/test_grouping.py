"""Subjects and identical rows stay together without being asked."""

import numpy as np
import pandas as pd
import pytest
from tables import CASES

from gpfc import GpfcError, read_table
from gpfc.evaluation.dataset import Dataset
from gpfc.evaluation.protocols import Splitting
from gpfc.evaluation.splits import group_folds
from gpfc.io.options import Options
from gpfc.io.reading import read

SUBJECT = np.arange(120) // 4
BY_SUBJECT, WITHIN_SUBJECT = np.where(SUBJECT % 2, "a", "b"), np.tile(["a", "b"], 60)
CODES = np.array([f"H{subject}" for subject in SUBJECT])


def assert_groups(table, expected):
    assert table.groups is not None
    assert table.groups.factorize()[0].tolist() == pd.factorize(np.asarray(expected))[0].tolist()


@pytest.mark.parametrize(
    "name",
    ["patient", "Donor", "mouse_no", "SubjectID", "MRN", "id", "bcr_patient_barcode", "a.id"],
)
@pytest.mark.parametrize("values", [CODES, 7 * SUBJECT + 3], ids=["text", "numbers"])
def test_a_column_that_is_named_like_subjects(name, values, noise, for_folds):
    table = for_folds(noise(WITHIN_SUBJECT).assign(**{name: values}))
    assert_groups(table, SUBJECT)
    assert list(table.X.columns) == ["m0", "m1", "m2", "m3"]


@pytest.mark.parametrize("values", [CODES, SUBJECT + 1, 5_000 + SUBJECT * 37 % 101 * 13])
@pytest.mark.parametrize("evidence", ["one class each", "numbered by class", "alike"])
def test_subjects_of_any_name_show_in_the_data(values, evidence, noise, for_folds, random):
    y = {"alike": WITHIN_SUBJECT, "one class each": BY_SUBJECT}.get(evidence, SUBJECT < 12)
    rows = noise(y, 8).assign(horse=values, years=random.integers(20, 80, 30)[SUBJECT])
    if evidence == "alike":
        rows.iloc[:, :8] += random.normal(0, 3, (30, 8))[SUBJECT]
    order = random.permutation(120)
    table = for_folds(rows.iloc[order])
    assert_groups(table, SUBJECT[order])
    assert list(table.X.columns[8:]) == ["years"]


def test_subjects_show_in_a_part_of_a_long_table(noise, for_folds, random):
    subjects = random.permutation(60_000) // 3
    assert_groups(for_folds(noise(subjects % 2, 1).assign(horse=subjects)), subjects)


def test_subjects_in_the_sample_sheet_or_in_the_sample_names(saved, noise, for_folds):
    sheet = "sample,donor,y\n" + "".join(f"S{n},d{n // 4},{'ab'[n % 2]}\n" for n in range(24))
    options = Options(target="y", genes_in_rows=True, labels=saved(sheet))
    assert_groups(read(CASES / "calls.csv", options, needs_labels=True), SUBJECT[:24])
    names = [f"{code}_r{row % 4}" for row, code in enumerate(CODES)]
    assert_groups(for_folds(noise(BY_SUBJECT).assign(sample=names)), SUBJECT)


def test_categories_and_measurements_are_no_subjects(noise, for_folds, random):
    size = random.integers(1, 40, 120)
    rows = noise(np.where(size > 20, "a", "b")).assign(
        size=size,
        persons=random.integers(1, 7, 120),
        site_id=random.integers(12, size=120),
        animal=random.choice(["cat", "dog", "horse"], 120),
        donor=random.choice(["living", "dead"], 120),
        town=random.choice([*"abcdefghijklmno"], 120),
    )
    rows.iloc[:, :4] += size[:, None]
    table = for_folds(rows)
    assert table.groups is None
    assert {"size", "persons", "animal=cat", "donor=dead", "town=a"} <= set(table.X.columns)


def test_rival_columns_are_refused_unless_one_holds_the_other(noise, for_folds):
    rows = noise(WITHIN_SUBJECT).assign(patient=SUBJECT, family_id=SUBJECT // 2)
    assert_groups(for_folds(rows), SUBJECT // 2)
    rows["family_id"] = np.arange(120) % 17
    with pytest.raises(GpfcError, match=r"'patient', 'family_id'.*--groups patient, or set"):
        for_folds(rows)
    assert_groups(for_folds(rows, groups="patient"), SUBJECT)
    assert for_folds(rows, groups="none").groups is None


def test_a_column_that_is_called_none(noise, for_folds):
    rows = noise(WITHIN_SUBJECT).assign(none=SUBJECT % 7)
    assert_groups(for_folds(rows, groups="none"), SUBJECT % 7)
    assert for_folds(rows, groups="None").groups is None


@pytest.mark.parametrize("option", ["ignore", "keep"])
def test_subjects_stay_together_whether_they_are_a_feature_or_not(option, noise, for_folds):
    table = for_folds(noise(WITHIN_SUBJECT).assign(patient=SUBJECT), **{option: "patient"})
    assert_groups(table, SUBJECT)
    assert ("patient" in table.X) == (option == "keep")


def test_blank_subjects(noise, for_folds):
    rows = noise(WITHIN_SUBJECT)
    assert_groups(for_folds(rows.assign(patient=np.where(SUBJECT == 3, "", CODES))), SUBJECT)
    only_first = np.where(np.arange(120) % 4, "", CODES)
    assert_groups(for_folds(rows.assign(patient=only_first)), SUBJECT)
    table = for_folds(rows.assign(patient=np.where(SUBJECT < 10, "NA", CODES)))
    assert table.groups.nunique() == 40 + 20


def test_groups_that_join_nothing_give_way_to_the_subjects(noise, for_folds):
    rows = noise(WITHIN_SUBJECT).assign(tube=[f"t{n}" for n in range(120)], patient=SUBJECT)
    assert_groups(for_folds(rows, groups="tube"), SUBJECT)


@pytest.mark.parametrize("options", [{}, {"groups": "patient"}])
def test_identical_rows_join_subjects(options, noise, for_folds):
    rows = noise(WITHIN_SUBJECT, 9).assign(patient=SUBJECT)
    rows.iloc[0, 0] = np.nan
    rows.iloc[119, :9] = rows.iloc[0, :9]
    assert_groups(for_folds(rows, **options), SUBJECT % 29)


def test_rows_that_are_equal_by_coincidence_stay_apart(for_folds, random):
    y, trait = random.integers(2, size=600), random.normal(size=(600, 1))
    for values in random.integers(4, size=(600, 6)), trait + random.normal(size=(600, 12)) > 0:
        rows = pd.DataFrame(values * 1).add_prefix("q").assign(y=y)
        assert rows.duplicated().sum() > 10
        assert for_folds(rows).groups is None


def test_a_class_that_was_oversampled_in_a_narrow_table(for_folds, random):
    rows = pd.DataFrame(
        {
            "age": random.integers(30, 90, 300),
            "pressure": random.integers(90, 180, 300),
            "stage": random.choice(["I", "II", "III"], 300),
            "y": np.arange(300) < 60,
        }
    )
    groups = for_folds(pd.concat([rows, rows[:60]])).groups.to_numpy()
    assert (groups[:60] == groups[300:]).mean() > 0.9


def test_read_table_sets_subjects_aside_and_makes_no_groups(saved, noise, capsys):
    rows = noise(WITHIN_SUBJECT, 1).assign(donor=CODES, patient=np.arange(120) % 17)
    X, _ = read_table(saved(rows.to_csv(index=False)), "y")
    assert (list(X.columns), X.index.nlevels) == (["m0"], 1)
    assert "Set aside (the subjects): 'donor', 'patient'." in capsys.readouterr().err


def test_a_cohort_for_a_model_is_grouped_too(saved, noise):
    path = saved(noise(WITHIN_SUBJECT).assign(donor=CODES).to_csv(index=False))
    assert_groups(read(path, Options(target="y"), ["m0"], needs_labels=True), SUBJECT)


def test_many_groups_give_stratified_folds_and_hold_outs(random):
    groups, y = random.integers(6_000, size=5_000), pd.Series(random.random(5_000) < 0.1)
    data = Dataset.of(pd.DataFrame({"x": groups}), y, pd.Series(groups))
    folds = data.checked_folds(5, 0, "folds")
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(5_000))
    for train, test in *folds, *Splitting(1, 0, 0.2).folds(data, data.labels):
        assert not set(groups[train]) & set(groups[test])
        assert len(test) == pytest.approx(1_000, abs=10)
        assert y[test].mean() == pytest.approx(y.mean(), abs=0.01)
    assert set(data.folds(data.labels, 5, 1)[0].test) != set(folds[0].test)


def test_groups_that_are_named_keep_the_folds_of_scikit_learn(random):
    groups, y = pd.Series(np.arange(1_100), name="patient"), pd.Series(random.random(1_100) < 0.5)
    data = Dataset.of(groups.to_frame(), y, groups)
    expected = group_folds(data.labels, data.groups, 2, 0)
    np.testing.assert_array_equal(data.folds(data.labels, 2, 0)[0].test, expected[0].test)


@pytest.mark.parametrize("form", ["S{}_v{}.wav", "S{}v{}", "v{1}_S{0}", "TCGA-AB-{:04}-0{}A-11R"])
def test_subjects_in_either_end_of_the_sample_names(form, noise, for_folds):
    names = [form.format(subject, row % 4) for row, subject in enumerate(SUBJECT)]
    assert_groups(for_folds(noise(BY_SUBJECT).assign(sample=names)), SUBJECT)


def test_scattered_codes_of_which_a_few_are_short(noise, for_folds):
    assert_groups(for_folds(noise(BY_SUBJECT).assign(RID=5 + 211 * SUBJECT)), SUBJECT)


def test_people_who_agree_with_every_question_are_no_copies(for_folds, random):
    answers = (3 + random.normal(size=(500, 1)) + random.normal(0, 0.7, (500, 20))).round()
    rows = pd.DataFrame(answers.clip(1, 5)).add_prefix("q").assign(y=["a", "b"] * 250)
    assert rows.duplicated().any()
    assert for_folds(rows).groups is None


def test_a_class_in_some_sample_names_is_no_subject(noise, for_folds):
    names = [f"{y}_{row}" + "_b" * (row % 3 == 0) for row, y in enumerate(BY_SUBJECT)]
    assert for_folds(noise(BY_SUBJECT).assign(sample=names)).groups is None
