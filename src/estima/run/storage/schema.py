"""The tables of a run file, and how those of format 1 read as today's.

docs/reference/run-files.md explains each column.
A file holds no pickle, no code and no internal state.
"""

FORMAT = 2
APPLICATION_ID = 0x45535449  # "ESTI"

FACTS = "CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL)"
TRIALS = """CREATE TABLE trials (
    number INTEGER PRIMARY KEY,
    row BLOB NOT NULL,
    state TEXT NOT NULL,
    value,
    constraints TEXT,
    extras TEXT,
    error TEXT,
    seconds REAL,
    breach REAL NOT NULL,
    excused INTEGER NOT NULL,
    planned BLOB,
    asked_after INTEGER NOT NULL,
    ended_after INTEGER,
    lanes INTEGER,
    wanted INTEGER,
    budget REAL
)"""

# Format 1 stored only finished evaluations, in the order of finishing. A value's sign decides
# whether infinity is a failure, so the reader derives the state of every finished trial anew.
FORMAT_1_TRIALS = """SELECT
    id - 1 AS number, row, CASE WHEN value IS NULL THEN 'failed' ELSE 'done' END AS state, value,
    NULL AS constraints, NULL AS extras, error, NULL AS seconds, 0.0 AS breach, 0 AS excused,
    NULL AS planned, id - 1 AS asked_after, id - 1 AS ended_after, nullif(lanes, 0) AS lanes,
    nullif(lanes, 0) AS wanted, NULL AS budget
FROM evaluations"""

MIGRATION = (
    TRIALS,
    f"INSERT INTO trials {FORMAT_1_TRIALS}",
    "DROP TABLE evaluations",
    f"PRAGMA user_version = {FORMAT}",
)
