"""The normal form, its rewritings and the slopes, against the plain evaluator."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import estima as es
from estima.formulas.algebra import Algebra
from estima.formulas.rewriting import equivalents
from estima.formulas.slopes import fill_slopes
from estima.formulas.writing import written
from estima.spaces.programs import functions as op
from estima.spaces.programs.evaluator import run_program

NAMES = "+ - * / square sqrt exp log sin cos tanh pow neg abs"
SPACE = es.Programs(NAMES, ["x", "y", 1, 2], constants=(-3, 3), max_size=14)
ROWS = np.random.default_rng(0).uniform([0.5, -2], 2, (40, 2))


def random_program(seed):
    return SPACE.decode(SPACE.sample(1, np.random.default_rng(seed))[0])


def tape_of(program):
    tape, ends = np.empty((program.size, len(ROWS))), np.empty(program.size, np.int64)
    run_program(program.operations, program.values, ends, ROWS.T.copy(), tape, np.empty(len(ROWS)))
    return tape, ends


@settings(max_examples=600)
@given(st.integers(0, 10**6))
def test_every_form_computes_the_same(seed):
    program, algebra = (
        random_program(seed),
        Algebra(np.array([True, False]), [op.SIN, op.COS, op.EXP]),
    )
    tape, _ = tape_of(program)
    if not (np.abs(tape) < 1e4).all() or np.abs(tape).min() < 1e-6:
        return
    with np.errstate(all="ignore"):
        law = algebra.read(program)
        for form in (law, *equivalents(algebra, law)):
            other = written(form, program.names)
            assert other.on_table(ROWS) == pytest.approx(tape[0], rel=1e-6, abs=1e-6), (
                program,
                other,
            )


@settings(max_examples=200)
@given(st.integers(0, 10**6))
def test_slopes_agree_with_differences(seed):
    program = random_program(seed)
    (tape, ends), slopes = tape_of(program), np.ones((program.size, len(ROWS)))
    if not (np.abs(tape) < 30).all() or np.abs(tape).min() < 0.02:
        return
    fill_slopes(program.operations, ends, tape, slopes, 0)
    for place in np.flatnonzero(program.operations == op.CONSTANT):
        value, sides = program.values[place], []
        for step in (1e-6, -1e-6):
            program.values[place] = value + step
            sides.append(program.on_table(ROWS))
        program.values[place], known = value, np.isfinite(sides[0] + sides[1])
        assert slopes[place, known] == pytest.approx(
            (sides[0] - sides[1])[known] / 2e-6, rel=1e-4, abs=1e-5
        )
