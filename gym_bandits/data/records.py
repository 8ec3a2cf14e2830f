"""Reads a trial's records: a row for each patient."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from gym_bandits.core.checks import shown
from gym_bandits.data.table import Source, Table, folded, read_table
from gym_bandits.data.values import NO, UNKNOWN, YES, as_number, code, numbers
from gym_bandits.worlds.cohort import Cohort

MAX_ARMS = 100
_FEW = 3
_FAILURE, _SUCCESS, _MISSING = range(3)

Names = str | Sequence[str]


def read_records(
    source: Source,
    arm_column: Names,
    outcome_column: str,
    *,
    success: Any = None,
    failure: Any = None,
    missing: Any = None,
    merge: Mapping[Any, Any] | None = None,
    days_column: str | None = None,
    adverse_columns: Names = (),
    score_columns: Names = (),
    encoding: str = "utf-8",
) -> Cohort:
    """Read patients' records. Names and values match in any letter case.

    A missing outcome counts as a failure. Days in treatment never change an outcome.

    Args:
        source: A CSV file or a DataFrame.
        arm_column: The column that names the arm, or several whose combinations are the arms.
        outcome_column: The column of outcomes.
        success: The value or values that mean success. Unless given, outcomes must be 1 or 0, yes
            or no, true or false.
        failure: The values that mean failure. Unless given, all others than ``success`` do.
        missing: Outcomes that mean unknown, besides an empty cell and the usual words such as NA.
            Words and negative codes among them mean unknown in the columns of numbers too.
        merge: ``{label: label it joins}``, in any arm column, or as ``"column:label"`` in one.
        days_column: Days in treatment, for retention curves.
        adverse_columns: Counts of adverse events, or yes and no.
        score_columns: Any other numbers to average.
        encoding: The file's encoding.

    Raises:
        ValueError: If a value cannot be read. It names the row and the column.
    """
    arm_columns, adverse, scores = map(_listed, (arm_column, adverse_columns, score_columns))
    wanted = {folded(name) for name in (*arm_columns, outcome_column)}
    if len(wanted) != len(arm_columns) + 1 or not arm_columns:
        raise ValueError("name one or more arm columns, and another column for the outcome")
    table = read_table(source, lambda cells: len(wanted & set(map(folded, cells))), encoding)
    columns = [table.find(name) for name in arm_columns]
    outcomes, note = _outcomes(table, table.find(outcome_column), success, failure, missing)
    names, arm = _arms(table, columns, merge or {})
    for lone in np.flatnonzero((np.bincount(arm)[arm] == 1) & (outcomes == _MISSING)):
        raise table.error(
            int(lone), columns[0], "is an arm of one row with no outcome: a footnote?"
        )

    # A code such as 9 may be a true score or stay, but -99 is never meant as one.
    blank = UNKNOWN | {code(v) for v in _listed(missing) if not code(v)[:1].isdigit()}
    measures = {name: numbers(table, table.find(name), 0, blank, words=True) for name in adverse}
    measures |= {name: numbers(table, table.find(name), -math.inf, blank) for name in scores}
    days = (
        {}
        if days_column is None
        else {days_column: numbers(table, table.find(days_column), 0, blank)}
    )
    for name, values in (days | measures).items():
        if unknown := sum(map(math.isnan, values)):
            note += f" {name} is unknown for {unknown:,}, who are left out of its figures."
    for name in np.array(names)[np.bincount(arm) < _FEW]:
        note += f" {name} has under {_FEW} patients: if it is a misspelling, merge it."
    order = np.lexsort(
        np.vstack([*measures.values(), *days.values(), outcomes, arm])
    )  # any row order
    return Cohort(
        names=names,
        arm=arm[order],
        success=outcomes[order] == _SUCCESS,
        missing=outcomes[order] == _MISSING,
        days=None if days_column is None else np.array(days[days_column])[order],
        measures={name: np.array(values)[order] for name, values in measures.items()},
        note=note,
    )


def _listed(values: Any) -> list[str]:
    if values is None:
        return []
    many = isinstance(values, Iterable) and not isinstance(values, str)
    return [str(value) for value in (values if many else [values])]


def _outcomes(
    table: Table, column: int, success: Any, failure: Any, missing: Any
) -> tuple[np.ndarray, str]:
    """Return each row's kind of outcome, and a sentence on which values were read as which."""
    given = [{code(value) for value in _listed(values)} for values in (failure, success, missing)]
    for value, times in Counter(value for values in given for value in values).items():
        if times > 1:
            raise ValueError(f"the outcome {value!r} is given two meanings")
    successes = given[_SUCCESS] or YES
    if successes & YES:
        successes = successes | YES
    failures = given[_FAILURE] or (None if given[_SUCCESS] else NO)
    coded_as_numbers = all(as_number(value) is not None for value in given[_SUCCESS])

    def kind(text: str) -> int:
        value = code(text)
        for meaning, values in enumerate(given):
            if value in values:
                return meaning
        if value in UNKNOWN:
            return _MISSING
        if value in successes and not (coded_as_numbers and given[_SUCCESS] - YES):
            return _SUCCESS
        other = value in NO or as_number(value) is not None or not coded_as_numbers
        if other if failures is None else value in failures:
            return _FAILURE
        raise ValueError(
            "is not a known outcome: name the values with --success, --failure or --missing"
        )

    kinds = np.array(table.parsed(column, kind))
    seen: list[Counter[str]] = [Counter(), Counter(), Counter()]
    for (text, meaning), n in Counter(zip(table.cells(column), kinds, strict=True)).items():
        seen[meaning][code(text)] += n
    if not seen[_SUCCESS] and not successes & YES:
        raise ValueError(
            f"no {table.header[column]!r} is {' or '.join(sorted(successes))}; "
            f"its values are {_tally(seen[_FAILURE] + seen[_MISSING])}"
        )
    return kinds, (
        f"Counted as success: {_tally(seen[_SUCCESS])}. As failure: {_tally(seen[_FAILURE])}. "
        f"As missing, and so as failure: {_tally(seen[_MISSING])}."
    )


def _tally(seen: Counter[str]) -> str:
    shown_values = sorted(seen.most_common(20))
    parts = [f"{shown(value) if value else 'empty'} ({n:,})" for value, n in shown_values]
    return ", ".join(parts + [f"{len(seen) - 20:,} more"] * (len(seen) > 20)) or "none"


def _arms(
    table: Table, columns: list[int], merge: Mapping[Any, Any]
) -> tuple[tuple[str, ...], np.ndarray]:
    """Return the arms' names in alphabetical order, and each row's arm."""
    unused, labels = {str(old): str(new) for old, new in merge.items()}, []
    merges = dict(unused)
    for column in columns:
        codes = table.parsed(column, _arm_code)
        spelling = dict(zip(reversed(codes), reversed(table.cells(column)), strict=True))
        target = {value: value for value in spelling}
        for old, new in merges.items():
            label = code(folded(old).removeprefix(f"{folded(table.header[column])}:"))
            if label in spelling and code(new) in spelling:
                joined = target[label], target[code(new)]
                target = {key: joined[1] if to == joined[0] else to for key, to in target.items()}
                unused.pop(old, None)
        prefix = f"{table.header[column]}=" if len(columns) > 1 else ""
        named = {value: prefix + spelling[to] for value, to in target.items()}
        labels.append([named[value] for value in codes])
    for old, new in unused.items():
        raise ValueError(f"cannot merge {old!r} into {new!r}: no arm column has both labels")
    rows = [", ".join(parts) for parts in zip(*labels, strict=True)]
    names = sorted(set(rows), key=folded)
    if not 2 <= len(names) <= MAX_ARMS:
        raise ValueError(
            f"a trial needs from 2 to {MAX_ARMS} arms, found {len(names):,}: {shown(names)}"
        )
    index = {name: arm for arm, name in enumerate(names)}
    return tuple(names), np.array([index[name] for name in rows], dtype=np.int64)


def _arm_code(text: str) -> str:
    if code(text) in UNKNOWN - {"-"}:  # a factorial trial may write + and -
        raise ValueError("names no arm")
    return code(text)
