"""The Python blocks of the manual, and the notebooks of the course, run as written."""

import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_page_runs(page):
    code = "\n".join(BLOCK.findall(page.read_text("utf-8")))
    exec(compile(code, page.name, "exec"), {"__name__": "manual"})
    pytest.importorskip("matplotlib.pyplot").close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#\s]+)[^)]*\)", BLOCK.sub("", page.read_text("utf-8")))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_course_runs_in_jupyter_and_shows_each_picture_once(monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.delenv("MPLBACKEND")
    cells = []
    for path in sorted(ROOT.glob("docs/course/*.ipynb")):  # in one kernel, which starts slowly
        cells += [nbformat.v4.new_code_cell("%reset -f"), *nbformat.read(path, 4).cells]
    for number, cell in enumerate(cells):
        cell.id = str(number)
    notebook = nbformat.v4.new_notebook(cells=cells)
    nbclient.NotebookClient(notebook, extra_arguments=["--HistoryManager.enabled=False"]).execute()
    for cell in notebook.cells:
        if cell.cell_type != "code":
            continue
        shown = [output.get("data", {}) for output in cell.outputs]
        pictures = sum("image/png" in data or "<img" in data.get("text/html", "") for data in shown)
        assert pictures == bool(re.search(r"\.plot[.(]", cell.source)), cell.source
        assert [each.text for each in cell.outputs if each.get("name") == "stderr"] == []
        if "progress=True" in cell.source:
            assert shown[0]["text/html"].startswith('<progress value="1.000"></progress> 1,000 ')
