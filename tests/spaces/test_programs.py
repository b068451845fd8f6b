"""Programs as users write them down, call them and print them."""

import pandas as pd
import pytest

import estima as es

SPACE = es.Programs("add - * /", "a b 1 2 3")


def program(*tree):
    return SPACE.decode(SPACE.encode(tree))


def test_numbers_in_a_text_of_terminals_are_numbers():
    assert es.Programs("+", "x, 1 -0.5 inf").terminals == ("x", 1, -0.5, "inf")


def test_a_tree_may_spell_a_function_either_way():
    assert program("add", "a", 1) == program("+", "a", 1)


def test_a_dict_cannot_rename_a_built_in_function():
    with pytest.raises(es.SettingError, match="cannot be renamed 'plus'"):
        es.Programs({"plus": "+"}, ["x"])


def test_a_data_frame_is_read_by_name_if_it_has_the_names():
    difference = program("-", "a", "b").on_table
    assert difference(pd.DataFrame({"b": [1], "note": ["x"], "a": [10]})).tolist() == [9]
    assert difference(pd.DataFrame({"u": [1], "v": [10]})).tolist() == [-9]
    with pytest.raises(es.SettingError, match="no column 'a'"):
        difference(pd.DataFrame({"b": [1], "A": [10]}))


def test_a_product_does_not_look_like_a_mixed_number():
    assert program("*", 2, ("/", 1, 3)).to_latex() == r"2 \cdot \frac{1}{3}"
