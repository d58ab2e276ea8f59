from collections import Counter
from fractions import Fraction
from itertools import pairwise, product

import numpy as np
import pytest
from scipy.stats import chisquare

import ceas_theory as ct
from ceas_theory.query_trees.families.random_tables import random_table


def table(**parameters):
    return ct.generate("random-table", **parameters)


@pytest.mark.parametrize(("questions", "answers"), [(8, 2), (4, 3)])
def test_rows_are_distinct_even_when_every_row_is_needed(questions, answers):
    problem = table(hypotheses=answers**questions, questions=questions, answers=answers)
    assert sorted(problem.answers) == list(product(range(answers), repeat=questions))


@pytest.mark.parametrize("number", [int, np.int64])
@pytest.mark.parametrize(("questions", "answers"), [(8, 2), (9, 2), (5, 3), (6, 3), (130, 2)])
def test_a_table_is_held_as_the_checking_constructor_would_hold_it(questions, answers, number):
    sizes = {"questions": questions, "answers": answers, "mass_spread": 4, "cost_spread": 4}
    for seed in range(20):
        own = random_table(hypotheses=2, seed=seed, **{k: number(v) for k, v in sizes.items()})
        checked = ct.QueryProblem(own.answers, prior=own.masses, costs=own.costs)
        assert repr(vars(own)) == repr(vars(checked))
        assert {type(x) for x in (*own.masses, *own.answers[0], own.costs[0].numerator)} == {int}


def test_more_rows_than_there_can_be_are_refused():
    with pytest.raises(ct.InputError, match="can tell apart only 8 hypotheses, not 9"):
        table(hypotheses=9, questions=3)


def test_tables_with_distinct_rows_are_equally_likely():
    counts = Counter(table(hypotheses=3, questions=2, seed=seed).answers for seed in range(2400))
    assert len(counts) == 4 * 3 * 2
    assert chisquare(list(counts.values())).pvalue > 0.01


@pytest.mark.parametrize("answers", [2, 3])
def test_wide_tables_are_random_to_the_last_column(answers):
    problem = table(hypotheses=60, questions=300, answers=answers)
    assert [len(cells) for cells in problem.cells] == [answers] * 300


def test_the_table_does_not_depend_on_the_prior_or_the_costs():
    assert table(prior="dirichlet", mass_spread=5, cost_spread=5).answers == table().answers


def test_spreads_give_whole_numbers_from_one():
    problem = table(hypotheses=100, questions=100, mass_spread=3, cost_spread=4)
    assert (set(problem.masses), set(problem.costs)) == ({1, 2, 3}, {1, 2, 3, 4})


def test_zipf_is_exact_up_to_sixteen_and_rounded_beyond():
    prior = table(hypotheses=16, prior="zipf").prior
    assert [prior[0] / mass for mass in prior] == list(range(1, 17))
    masses = table(hypotheses=50, prior="zipf", steepness="1/2").masses
    assert masses == tuple(round(720720 / rank**0.5) for rank in range(1, 51))


def test_geometric_masses_are_exact():
    prior = table(hypotheses=100, prior="geometric", steepness="1/2").prior
    assert {a / b for a, b in pairwise(prior)} == {Fraction(3, 2)}


@pytest.mark.parametrize("prior", ["dirichlet", "zipf", "geometric"])
def test_no_steepness_is_uniform_and_the_most_leaves_every_mass_positive(prior):
    assert set(table(prior=prior, steepness=0).masses) == {1}
    assert min(table(prior=prior, steepness=1000).masses) == 1
