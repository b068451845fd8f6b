"""Tables as spreadsheets save them give the numbers of the clean table, or say what is wrong."""

import csv
import gzip

import numpy as np
import pytest

import estima as es
from estima.files.tables import read_table, write_with_column

VALUES = [[1.5, 1200, -3], [0.25, 7, 4e-3]]
CLEAN = "a,b c,y\n1.5,1200,-3\n0.25,7,4e-3\n"
FORMS = {
    "clean": CLEAN,
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "UTF-16": CLEAN.encode("utf-16"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": "a;b c;y\n1,5;1.200;−3\n0,25;7;4E-03",
    "tabs": "a\tb c\ty\n1,5\t1\u00a0200\t-3\n0,25\t7\t0,004\n",
    "spaces": '  a   "b c"  y\n 1,5 1200  -3 \n0,25\t7 ,004\n',
    "quotes": '"a", "b\nc","y"\n"1.5","1,200", -3\n.25,+7,0.004\n',
    "titles": "Trial 3; by Ann, Bo\nYear,2024,\n\n" + CLEAN,
    "padded": "Results;;;\n;;;\n;a;b c;y;\n;1,5;1200;-3;\n;;;\n\n;0,25;7;0,004;\n;;;\n",
    "declared": "sep=;\n" + CLEAN.replace(",", ";"),
    "other order": 'Y,note,b c,a\n-3,"x; y, z",1200,1.5\n0.004,,7,0.25\n',
}


def table(folder, text, wanted=("y",)):
    (folder / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(folder / "t.csv", wanted)


@pytest.mark.parametrize("form", FORMS)
def test_forms_read_like_the_clean_table(tmp_path, form):
    assert table(tmp_path, FORMS[form]).numbers(["a", "b c", "y"]).tolist() == VALUES


def test_gzip_and_a_given_encoding(tmp_path):
    path = tmp_path / "t.csv.gz"
    path.write_bytes(gzip.compress(CLEAN.replace("a", "é").encode("cp1252")))
    assert read_table(path, encoding="cp1252").numbers(["é", "b c", "y"]).tolist() == VALUES
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(es.FileFormatError, match="cannot be unpacked"):
        read_table(path, encoding="cp1252")


@pytest.mark.parametrize("name", ["x", "wing span"])
def test_one_column_with_decimal_commas(tmp_path, name):
    assert table(tmp_path, f"{name}\n1,5\n2,25\n", [name]).numbers([name]).tolist() == [
        [1.5],
        [2.25],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x;y\n1;2\n1.234;5\n", r":3: '1.234' may .* --decimal"),
        ('x,y\n"1,234",5\n', r":2: '1,234' may .* --decimal"),
        ("x;y\n1,5;2\n\n2.5;5\n", r":4: column 'x' holds '2.5', but the decimal mark is a comma"),
        ("x,y\nred,1\nblue,2\n", r":2: column 'x' holds 'red'.* --ignore 'x'"),
        ('x,y,z\n1,2,"a\nb"\n1_0,2,c\n', r":4: column 'x' holds '1_0'.* correct the cell"),
        ("x,y\n1,2\n3\n4,5\n", r":3: column 'y' is empty.* --skip-incomplete"),
        ("x,y\n1,2\n1e999,2\n", r":3: .* too large"),
        ("x,y\n1,2\n1,5,2\n3,4\n5,6\n", r":3: '2' is cell 3"),
        ('x,y,z\n1,2,a\n1,2,b\n3,4,"c\n5,6,d\n', r":4: a cell has no end"),
        ("x,x,y\n1,2,3\n", r":1: several columns are named 'x'"),
        (",x,y\n0,2,3\n", r":1: column 1 has no name"),
        ("1,2\n3,4\n", r":1: expected the names of 2 columns"),
        ("x,y\n", "no rows"),
        ("\n\n", "empty"),
        ("é,y\n1,2\n".encode("cp1252"), "--encoding"),
        ("x,y\n1,2\n".encode("utf-16-le"), "not plain text"),
    ],
)
def test_messages_name_the_line_the_value_and_the_fix(tmp_path, text, message):
    def read():
        found = table(tmp_path, text)
        found.numbers(found.names)

    with pytest.raises(es.FileFormatError, match=message):
        read()


def test_a_given_mark_settles_doubt_and_gaps_can_be_allowed(tmp_path):
    found = table(tmp_path, "x;y\n1.234;TRUE\nn/a;false\n")
    np.testing.assert_equal(found.numbers(["x", "y"], ",", gaps=True), [[1234, 1], [np.nan, 0]])
    assert found.numbers(["x"], ".", gaps=True)[0] == 1.234


def test_an_unknown_name_lists_the_columns(tmp_path):
    with pytest.raises(es.SettingError, match=r"no column 'z'.* 'a', 'b c', 'y'"):
        table(tmp_path, "A title\n" + CLEAN, ["z"]).name("z")


def test_a_row_of_totals_is_refused(tmp_path):
    with pytest.raises(es.FileFormatError, match=":4: 'Total'"):
        table(tmp_path, "who,y\nAnn,1\nBo,2\nTotal,3\n").refuse_totals()


def test_written_text_stays_text_and_numbers_stay_numbers(tmp_path):
    found = table(tmp_path, "=é;y\n=1+1;-1,5\n@x;+2\n")
    write_with_column(tmp_path / "out.csv", found, "y", np.array([-0.5, np.nan]), ",")
    lines = (tmp_path / "out.csv").read_text("utf-8").splitlines()
    assert list(csv.reader(lines, delimiter=";")) == [
        ["\ufeff'=é", "y", "y_"],
        ["'=1+1", "-1,5", "-0,5"],
        ["'@x", "+2", ""],
    ]
