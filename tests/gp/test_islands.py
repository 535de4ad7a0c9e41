from dataclasses import replace

import numpy as np
import pytest
from searches import GrowingExecutors, as_lists, course_of, search_for_large_outputs

import gpfc
from gpfc.fitness.sample_errors import DefaultErrors
from gpfc.gp.evolution import islands
from gpfc.gp.evolution.executors import LocalExecutors
from gpfc.gp.evolution.loop import evolve
from gpfc.gp.evolution.selection import SELECTIONS
from gpfc.gp.interpreter.points import evaluate

COLUMNS = np.random.default_rng(0).normal(size=(10, 9))


def on_islands(**changes):
    search = search_for_large_outputs(COLUMNS)
    return replace(search, **{"islands": 3, "migration_interval": 2, "generations": 8} | changes)


@pytest.mark.parametrize("selection", SELECTIONS)
def test_the_number_of_hosts_changes_nothing(selection, monkeypatch):
    search = on_islands(selection=SELECTIONS[selection](7), errors=DefaultErrors(np.arange(9) % 3))
    one = course_of(search, LocalExecutors())
    assert len(one) == 8
    for others in *map(LocalExecutors, [2, 3, 7]), GrowingExecutors():
        assert course_of(search, others) == one
        assert 1 < len(others.shards) <= 3
    monkeypatch.setattr(islands, "_MOST_GENERATIONS_PER_CALL", 1)
    assert course_of(search, LocalExecutors()) == one


def best_by_island(search):
    return np.array(
        [[r.best_fitness for r in rs] for rs in islands.generations(search, LocalExecutors())]
    )


def test_without_migration_each_island_is_a_search_of_its_own():
    search = on_islands(migration_interval=100)
    for k, size in enumerate([16, 17, 17]):
        alone = replace(search, islands=1, population_size=size, key=search.key + k)
        expected = [state.best_fitness for state in evolve(alone, LocalExecutors())]
        assert best_by_island(search)[:, k].tolist() == expected


def test_the_best_move_one_island_on_after_every_interval():
    search = on_islands(islands=5, migration_interval=3)
    copying = search.breeding._replace(crossover_rate=0.0, mutation_rate=0.0)
    best = best_by_island(replace(search, breeding=copying))
    assert len(set(best[0])) == 5
    for number in range(1, 8):
        before = best[number - 1]
        expected = np.maximum(before, np.roll(before, 1)) if number in (4, 7) else before
        assert best[number].tolist() == expected.tolist()


def test_a_migrant_brings_its_trees_with_its_score():
    executors = LocalExecutors()
    list(evolve(on_islands(migration_interval=1), executors))
    for island in executors.shards[0].islands.values():
        individuals = as_lists(island.individuals)
        assert island.scores.fitness.tolist() == [evaluate(t, COLUMNS).max() for t in individuals]


def test_the_first_island_to_be_solved_ends_the_search(monkeypatch):
    search = on_islands(migration_interval=100)
    course = [state.best_fitness for state in evolve(search, LocalExecutors())]
    monkeypatch.setattr(search.fitness, "perfect", course[3])
    stopped = [state.best_fitness for state in evolve(search, LocalExecutors(2))]
    assert 1 < len(stopped) < 8
    assert stopped == course[: course.index(course[3]) + 1]


@pytest.mark.parametrize("method", ["MultGPFC", "RobustGPFC", "BoostedGPFC"])
def test_an_estimator_takes_islands_on_any_number_of_threads(method, genes):
    small = {"population_size": 40, "generations": 5, "early_stop": False, "random_state": 0}
    single, one, two = (
        getattr(gpfc, method)(**small, migration_interval=2, **more).fit(*genes)
        for more in ({}, {"islands": 4}, {"islands": 4, "n_jobs": 2})
    )
    assert one.formulas_ == two.formulas_
    assert one.history_.equals(two.history_)
    assert not one.history_.equals(single.history_)
    assert gpfc.load(one.to_json()).islands == 4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"islands": 0}, "islands"),
        ({"islands": 6, "population_size": 10}, "at most 5 islands"),
        ({"islands": 2, "adaptive_alpha": True}, "islands=1"),
    ],
)
def test_impossible_islands_are_refused(settings, message, genes):
    with pytest.raises(gpfc.GpfcError, match=message):
        gpfc.MultGPFC(**settings).fit(*genes)
