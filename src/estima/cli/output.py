"""Checks on a file that a command will write when it has finished."""

from pathlib import Path

from estima._core.errors import SettingError
from estima.files.tables.frames import PARQUET, WORKBOOKS


def check_writable(path: Path, *sources: Path | None) -> None:
    """Raise now what writing would raise later, and leave the file as it is."""
    existed = path.exists()
    if existed and any(source is not None and path.samefile(source) for source in sources):
        raise SettingError(f"{path} is the input file; give --output another name")
    path.open("a").close()
    if not existed:
        path.resolve().unlink()


def check_sheet(path: Path, run: Path, *sources: Path | None) -> None:
    """`check_writable` for the sheet of a run, whose file may not exist yet."""
    if path.resolve() == run.resolve():
        raise SettingError(f"{path} is the run file; give --output another name")
    check_table(path, run if run.exists() else None, *sources)


def check_table(path: Path, *sources: Path | None) -> None:
    if path.suffix.lower() in (*WORKBOOKS, *PARQUET):
        raise SettingError(f"{path}: tables are written as text; end the name in .csv")
    check_writable(path, *sources)
