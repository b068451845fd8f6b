"""Tables as spreadsheets save them give the numbers of the clean table, or say what is wrong."""

import csv
import gzip
import lzma

import numpy as np
import pytest

import estima as es
from estima.files.tables import read_table, write_with_column
from estima.files.tables.observations import read_inputs, read_observations

VALUES = [[1.5, 1200, -3], [0.25, 7, 4e-3]]
CLEAN = "a,b c,y\n1.5,1200,-3\n0.25,7,4e-3\n"
FORMS = {
    "clean": CLEAN,
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "savetxt": '# made in May\n# a "b c" y\n1.5 1200 -3\n# a pause\n0.25 7 4e-3 # late\n',
    "savetxt with commas": "# " + CLEAN + "#1,2,3\n# the end\n",
    "savetxt, other separators": "# a,b c,y\n1.5 1200 -3\n0.25 7 4e-3\n",
    "remark with a number": CLEAN + "#run,2\n",
    "units": "a,b c,y\nm/s,-,(K)\n1.5,1200,-3\n0.25,7,4e-3\n",
    "R": '"a" "b c" "y"\n"1" 1.5 1200 -3\n"2" 0.25 7 0.004\n',
    "row numbers": ",a,b c,y\n0,1.5,1200,-3\n1,0.25,7,4e-3\n",
    "amounts": 'a,b c,y\n1.5%,"$1,200",-3 kg\n0.25%,$7,0.004 kg\n',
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


def observed(
    folder, text, name="t.csv", weights=None, mark=None, missing=(), encoding="utf-8-sig", ignore=()
):
    if text is not None:
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_observations(folder / name, "y", weights, ignore, mark, missing, encoding, True)


def inputs(folder, fitted, text, missing=()):
    (folder / "new.csv").write_text(text)
    data = observed(folder, fitted, missing=missing)
    return read_inputs(folder / "new.csv", data, None, missing, "utf-8-sig")


@pytest.mark.parametrize("form", FORMS)
def test_forms_read_like_the_clean_table(tmp_path, form):
    found = observed(tmp_path, FORMS[form])
    assert found.values[:, [*map(found.names.index, ["a", "b c"]), -2]].tolist() == VALUES


def test_gzip_and_a_given_encoding(tmp_path):
    path = tmp_path / "t.csv.gz"
    path.write_bytes(gzip.compress(CLEAN.replace("a", "é").encode("cp1252")))
    assert observed(tmp_path, None, path.name, encoding="cp1252").values[:, :3].tolist() == VALUES
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(es.FileFormatError, match="cannot be read to its end"):
        read_table(path, encoding="cp1252")


@pytest.mark.parametrize("name", ["x", "wing span"])
def test_one_column_with_decimal_commas(tmp_path, name):
    assert table(tmp_path, f"{name}\n1,5\n2,25\n", [name]).cells(name).tolist() == ["1,5", "2,25"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x;y\n1;2\n1.234;5\n", r":3: '1.234' may .* --decimal"),
        ('x,y\n"1,234",5\n', r":2: '1,234' may .* --decimal"),
        ("x;y\n1,250 kg;3\n2,500 kg;4\n", r":2: '1,250 kg' may .* --decimal"),
        ("x,y\n1%,1\n2%,2\n3,3\n4%,4\n", r":4: column 'x' holds '3', but is fitted in '%'"),
        ("x,y\n1,1 kg\n2,5 g\n3,3 kg\n", r":3: column 'y' holds '5 g', but is fitted in 'kg'"),
        ("x,y\n1,<0.01\n2,3\n3,4\n4,5\n", r":2: column 'y' holds '<0.01'"),
        ("x;y\n1,5;2\n\n2.5;5\n", r":4: column 'x' holds '2.5', but the decimal mark is a comma"),
        ("x,y\nred,1\nblue,2\n", "no column is left.* 2 different texts"),
        ("x,y\n1,red\n2,blue\n", r":2: column 'y' holds 'red'.* must hold numbers"),
        ("top speed y\n1 2\n3 4\n", r":1: expected the names of 2 columns.* in quotes"),
        ("x z y\n1 2 3\n1 2\n3 4 5\n4 5 6\n", r":3: the row has 2 cells"),
        ('x,y,z\n1,2,"a\nb"\n1_0,2,c\n', r":4: column 'x' holds '1_0'.* --missing='1_0'"),
        ("x,y\n1,2\n1e999,2\n", r":3: .* too large"),
        ("x,y\n1,2\n1,5,2\n3,4\n5,6\n", r":3: '2' is cell 3"),
        ('x,y,z\n1,2,a\n1,2,b\n3,4,"c\n5,6,d\n', r":4: a cell has no end"),
        ("x,x,y\n1,2,3\n", r":1: several columns are named 'x'"),
        ("1,2\n3,4\n", r":1: expected the names of 2 columns"),
        ("x,y\n", "no rows"),
        ("\n\n", "empty"),
        ("é,y\n1,2\n".encode("cp1252"), "--encoding"),
        ("x,y\n1,2\n".encode("utf-16-le"), "not plain text"),
    ],
)
def test_messages_name_the_line_the_value_and_the_fix(tmp_path, text, message):
    with pytest.raises(es.FileFormatError, match=message):
        observed(tmp_path, text)


def test_a_given_mark_settles_doubt_and_incomplete_rows_are_counted(tmp_path):
    text = "x;y\n1.234;TRUE\nn/a;false\n-999;1\n5;0\n"
    found = observed(tmp_path, text, mark=",", missing=["-999.0"])
    assert (found.values[:, :2].tolist(), found.incomplete) == ([[1234, 1], [5, 0]], 2)
    assert observed(tmp_path, text, mark=".").values[0, 0] == 1.234


def test_few_valued_text_is_used_and_names_and_dates_are_passed_over(tmp_path):
    rows = [
        f"p{i},2024-01-0{1 + i % 2},{['No', 'yes', 'ＮO.'][i % 3]},"
        f"{['none', 'a', 'b c'][i % 3]},{'mf'[i % 2]},{'' if i else 7},{i}\n"
        for i in range(9)
    ]
    found = observed(tmp_path, "who,day,smokes,drug,sex,rare,y\n" + "".join(rows))
    assert found.names == ["smokes", "drug_a", "drug_b_c", "drug_none", "sex_m"]
    assert found.values[:3, :5].tolist() == [[0, 0, 0, 1, 1], [1, 1, 0, 0, 0], [0, 0, 1, 0, 1]]
    passed_over = [note.split("'")[1] for note in found.notes if "passed over" in note]
    assert passed_over == ["who", "day", "rare"]


def test_one_message_lists_all_faults_and_its_advice_works(tmp_path):
    text = "a,b,y\n1,2,3\nND,3,4\n2,<5,5\n3,4,6\n4,5,7\n"
    with pytest.raises(
        es.FileFormatError, match=r"3 things.*:7: '1' is cell 4.*:3: .*'ND'.*:4: .*'<5'"
    ):
        observed(tmp_path, text + "1,1,1,1\n")
    assert observed(tmp_path, text, missing=["ND", "<5"]).values[:, 2].tolist() == [3, 6, 7]


@pytest.mark.parametrize("flaw", ["", "NA,1\n", "# 1,2\n"])
def test_a_long_table_reads_the_same_by_either_reader(tmp_path, flaw):
    values = np.random.default_rng(0).normal(size=(500, 2))
    text = "A title\n\nx,y\n" + "".join(f"{a!r},{b!r}\n" for a, b in values.tolist()) + flaw
    np.testing.assert_array_equal(observed(tmp_path, text).values[:, :2], values)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
def test_workbooks_and_parquet_read_like_text(tmp_path, name):
    pandas = pytest.importorskip("pandas")
    pytest.importorskip("openpyxl" if "xlsx" in name else "pyarrow")
    frame = pandas.DataFrame(
        {"x": [1.234, 2e-9, None, 4], "on": [True, False] * 2, "y": [1, 2, 3, 4]}
    )
    frame["day"] = pandas.date_range("2024-01-01", periods=4)
    if "xlsx" in name:
        with pandas.ExcelWriter(tmp_path / name) as book:
            pandas.DataFrame({"About": ["this"], "by": ["us"]}).to_excel(book, sheet_name="notes")
            frame.to_excel(book, sheet_name="data", startrow=2, startcol=1)
    else:
        frame.to_parquet(tmp_path / name)
    assert observed(tmp_path, None, name).values[:, :3].tolist() == [
        [1.234, 1, 1],
        [2e-9, 0, 2],
        [4, 0, 4],
    ]
    with pytest.raises(es.FileFormatError, match="cannot be read"):
        observed(tmp_path, "x,y\n1,2\n", name)


def test_an_unknown_name_lists_the_columns(tmp_path):
    with pytest.raises(es.SettingError, match=r"no column 'z'.* 'a', 'b c', 'y'"):
        table(tmp_path, "A title\n" + CLEAN, ["z"]).name("z")


@pytest.mark.parametrize(
    ("above", "below", "line"),
    [
        ("", "Total,6,10\n", 5),
        ("", "Total,6,10\nSource: me\n", 5),
        ("", "Total,6,\n", 5),
        ("", "Mean,2,3\nSD,1,1\n", 5),
        ("TOTAL:,6,9\n", "", 2),
        ("", "Subtotal,6,9\nd,1,1\ne,1,1\nSubtotal,2,2\n", 5),
    ],
)
def test_a_summary_is_refused_wherever_it_stands(tmp_path, above, below, line):
    with pytest.raises(es.FileFormatError, match=f":{line}: .* looks like a summary"):
        observed(tmp_path, f"who,x,y\n{above}a,1,2\nb,2,3\nc,3,4\n{below}")


def test_a_name_or_a_rating_is_no_summary(tmp_path):
    text = "firm,rating,y\nBP,good,2\nEni,good,4\nTotal,average,3\nOMV,average,1\n"
    assert observed(tmp_path, text).values[:, -2].tolist() == [2, 4, 3, 1]


@pytest.mark.parametrize(
    ("text", "missing", "values"),
    [
        ("x;y\n1,5 kg;3\n2,250 KG;4\n", [], [1.5, 2.25]),
        ("x,y\n0,1\n0,2\n0,3\n5%,4\n", [], [0, 0, 0, 5]),
        ("x,y\n1 kg,1\n-999,2\n3 kg,3\n-999.0,4\n5 kg,5\n", ["-999"], [1, 3, 5]),
        ("x,y\na,1\nb,2\nN.D.,3\na,4\nn.d,5\nb,6\n", ["n.d."], [0, 1, 0, 1]),
        ("x,y\n1,2\n2,3\n3,4\n4,\n5,\n6,\n7,\n", [], [1, 2, 3]),
        ("x,y\n1,2\n2,3\n3\n4\n5\n", [], [1, 2]),
    ],
)
def test_units_and_gaps(tmp_path, text, missing, values):
    found = observed(tmp_path, text, missing=missing)
    assert (len(found.names), found.values[:, 0].tolist()) == (1, values)


def test_gaps_that_recur_are_counted_in_every_row(tmp_path):
    rows = "".join(f"{i if i % 4 else 'NA'},{i}\n" for i in range(7_000))
    assert observed(tmp_path, "x,y\n" + rows).incomplete == 1_750


def test_only_columns_that_are_read_show_the_decimal_mark(tmp_path):
    text = "day;x;y\n1.10;1,250;3\n2.10;2,500;4\n"
    with pytest.raises(es.FileFormatError, match="'1,250' may"):
        observed(tmp_path, text, ignore=["day"])
    with pytest.raises(es.FileFormatError, match="'1,250' may"):
        inputs(tmp_path, "x,y\n1,2\n", text)


def test_blank_lines_count_in_a_long_table_of_numbers(tmp_path):
    with pytest.raises(es.FileFormatError, match=":302: the weight"):
        observed(tmp_path, "x,y,w\n" + "1,2,1\n\n" * 150 + "1,2,-1\n\n", weights="w")


@pytest.mark.parametrize(
    ("fitted", "given"), [("1 kg", "500 g"), ("10%", "0.1"), ("1", "5 g"), ("1 MW", "1 mW")]
)
def test_another_unit_than_the_fitted_one_is_refused(tmp_path, fitted, given):
    with pytest.raises(es.FileFormatError, match=f"new.csv:2: .*'{given}', but is fitted"):
        inputs(tmp_path, f"x,y\n{fitted},1\n{fitted},2\n", f"x\n{given}\n")


@pytest.mark.parametrize(
    ("fitted", "text", "values"),
    [
        ("1,2", "x,y\n1,\n2,\n3,\n", [1, 2, 3]),
        ("1,2", "x;y\n1,5;\n2,5;\n", [1.5, 2.5]),
        ("1,2", "id,x\nA,n.d.\nB,2\nC,3\n", [np.nan, 2, 3]),
        ("1,2", "id,x\nA,1\n#7,2\nC,3\n", [1, 2, 3]),
        ("1,2", "id,x,y\n#1,1,\n#2,2,\n", [1, 2]),
        ("5 kg,2", "x\n1 kg\n2 kg\n", [1, 2]),
        ("New York,1\nSan Jose,2\n" * 2, "x\nNew York\nSan Jose\n", [0, 1]),
        ("New York,1\nSan Jose,2\n" * 2, "x\nNew York\nSan Jose\nNew York\n", [0, 1, 0]),
    ],
)
def test_every_row_to_predict_for_is_read(tmp_path, fitted, text, values):
    found = inputs(tmp_path, "x,y\n" + fitted, text, ["n.d."])
    np.testing.assert_array_equal(found.values[:, 0], values)
    assert not found.notes


def test_a_row_of_units_is_copied_and_comments_are_noted(tmp_path):
    found = inputs(tmp_path, "x,y\n1,2\n", "x,z\nkg,m\n1,1\n#2,\n3,3\n")
    assert [note.split("line ")[1][0] for note in found.notes] == ["4", "2"]
    write_with_column(tmp_path / "out.csv.xz", found.table, "y", found.values[:, 0], found.mark)
    written = lzma.decompress((tmp_path / "out.csv.xz").read_bytes())
    assert written.split() == [b"x,z,y", b"kg,m,", b"1,1,1.0", b"3,3,3.0"]


@pytest.mark.parametrize(
    ("text", "mark"), [("id;x\na;1\n", ","), ("id;x\na;1.5\n", "."), ("id,x\na,1\n", ".")]
)
def test_predictions_take_the_fitted_mark_where_their_table_shows_none(tmp_path, text, mark):
    assert inputs(tmp_path, "x;y\n1,5;3\n", text).mark == mark


def test_a_sign_is_copied_as_it_is_only_without_letters_or_operators(tmp_path):
    kept, quoted = ["-12%", "-", "-$5", "+1e3"], ["-3 kg", "-1+1", "-A1", "-1%+A1", "--1", "=1"]
    found = table(tmp_path, "y\n" + "\n".join(kept + quoted))
    write_with_column(tmp_path / "out.csv", found, "z", np.zeros(10), ".")
    cells = read_table(tmp_path / "out.csv", ["y"]).cells("y").tolist()
    assert cells == kept + ["'" + cell for cell in quoted]


def test_written_text_stays_text_and_numbers_stay_numbers(tmp_path):
    found = table(tmp_path, "=é;y\n=1+1;-1,5\n@x;+2\n")
    write_with_column(tmp_path / "out.csv", found, "y", np.array([-0.5, np.nan]), ",")
    lines = (tmp_path / "out.csv").read_text("utf-8").splitlines()
    assert list(csv.reader(lines, delimiter=";")) == [
        ["\ufeff'=é", "y", "y_"],
        ["'=1+1", "-1,5", "-0,5"],
        ["'@x", "+2", ""],
    ]
