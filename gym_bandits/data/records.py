"""``read_records``: a trial's records, with a row for each patient."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.checks import shown
from gym_bandits.data.columns import Columns, known_titles
from gym_bandits.data.outcomes import MISSING, SUCCESS, read_outcomes
from gym_bandits.data.periods import times
from gym_bandits.data.roles import ARM, ORDER, OUTCOME, PATIENT
from gym_bandits.data.table import ORIGIN, Rows, Sources, Table, Where
from gym_bandits.data.text import UNKNOWN, as_list, as_text, code, folded
from gym_bandits.data.values import numbers
from gym_bandits.worlds.cohort import Cohort

MAX_ARMS = 100
MAX_RECORDS = 5_000_000
_FEW = 3

Names = str | Sequence[str]


def read_records(
    source: Sources,
    arm_column: Names | None = None,
    outcome_column: str | None = None,
    *,
    success: Any = None,
    failure: Any = None,
    missing: Any = None,
    merge: Mapping[Any, Any] | None = None,
    id_column: str | None = None,
    in_order: bool = False,
    order_column: str | None = None,
    batch_column: str | None = None,
    days_column: str | None = None,
    adverse_columns: Names = (),
    score_columns: Names = (),
    sheet: Any = None,
    where: Where = None,
    encoding: str = "utf-8",
) -> Cohort:
    """Read patients' records. Names and values match in any letter case.

    A missing outcome counts as a failure. Days in treatment never change an outcome.

    Args:
        source: A text file, an .xlsx file or a DataFrame. For one per arm, give a list of files or
            a dict by name.
        arm_column: The column that names the arm, or several whose combinations are the arms.
            This and the next are needed unless they have a usual title.
        outcome_column: The column of outcomes.
        success: The value or values that mean success. They are needed unless the column's title
            or its values plainly say, as "cured" does and "death" or "result" does not.
        failure: The values that mean failure. Unless given, all others than ``success`` do.
        missing: Outcomes that mean unknown, besides an empty cell and the usual words such as NA.
            Words and negative codes among them mean unknown in the columns of numbers too.
        merge: ``{label: label it joins}``, in any arm column, or as ``"column:label"`` in one.
        id_column: Identifies the patient, and so may not repeat. "" says that there is none.
        in_order: Whether to keep the order of enrolment, which ``analyse_trial`` needs.
        order_column: Numbers or dates that give that order. "" says that the rows are in order.
        batch_column: Names the batches within which the allocation was constant.
        days_column: Days in treatment, for retention curves.
        adverse_columns: Counts of adverse events, or yes and no.
        score_columns: Any other numbers to average.
        sheet: The sheet of a workbook, or a list with one per arm.
        where: The rows to keep: ``{column: value}``, ``"COLUMN=VALUE"`` or ``"COLUMN!=VALUE"``.
        encoding: The encoding of a text file.

    Raises:
        ValueError: If the table could mean two things, or a value cannot be read.
    """
    first_arm, *crossed = as_list(arm_column) or [None]
    given = {ARM: first_arm, OUTCOME: outcome_column, PATIENT: id_column}
    given |= {ORDER: order_column}
    table = Table(source, known_titles(given, *crossed), sheet, where, encoding)
    columns, rows = Columns(table, given), table.whole(MAX_RECORDS)
    patient = columns.optional(PATIENT)
    arm_columns = [columns.labels(ARM), *map(table.find, crossed)]
    if len({*arm_columns, columns.required(OUTCOME)}) <= len(arm_columns):
        raise ValueError("the same column is given for two things")
    _check_ids(rows, patient)
    outcomes = read_outcomes(rows, columns.required(OUTCOME), success, failure, missing)
    names, arm = _arms(rows, arm_columns, merge or {})
    lone = (np.bincount(arm)[arm] == 1) & (outcomes.kinds == MISSING)
    rows.refuse(lone, arm_columns[0], "is an arm of one row with no outcome: a footnote?")

    # A code such as 9 may be a true score or stay, but -99 is never meant as one.
    blank = UNKNOWN | {code(v) for v in as_list(missing) if not code(v)[:1].isdigit()}
    adverse, stays = as_list(adverse_columns), as_list(days_column)
    measures = {
        name: _measure(rows, table.find(name), blank, name in adverse, name in adverse + stays)
        for name in [*adverse, *as_list(score_columns), *stays]
    }
    # Without an order of enrolment, sorting makes the cohort the same for any order of the rows.
    order, enrolled, batches = np.lexsort([*measures.values(), outcomes.kinds, arm]), None, None
    if in_order or order_column is not None:
        has_no_order = batch_column and order_column is None and not columns.usual(ORDER)
        enrolled = _enrolment(rows, columns, "" if has_no_order else order_column)
        order = np.argsort(enrolled, kind="stable")
        if batch_column is not None:
            batches = pd.factorize(rows.parsed(table.find(batch_column), _arm_code)[order])[0]
    notes = [
        columns.note([*arm_columns, *map(table.find, [*measures, *as_list(batch_column)])]),
        outcomes.note,
    ]
    for name, values in measures.items():
        if unknown := np.isnan(values).sum():
            notes.append(f"{name} is unknown for {unknown:,}, who are left out of its figures.")
    for name in np.array(names)[np.bincount(arm) < _FEW]:
        notes.append(f"{name} has under {_FEW} patients: if it is a misspelling, merge it.")
    return Cohort(
        names=names,
        arm=arm[order],
        success=outcomes.kinds[order] == SUCCESS,
        missing=outcomes.kinds[order] == MISSING,
        days=None if days_column is None else measures.pop(days_column)[order],
        measures={name: values[order] for name, values in measures.items()},
        note=" ".join(notes),
        outcome=outcomes.meaning,
        other_outcomes=outcomes.others,
        enrolled=None if enrolled is None else enrolled[order],
        batches=batches,
    )


def _enrolment(rows: Rows, columns: Columns, order_column: str | None) -> Floats:
    if order_column == "":
        return np.arange(len(rows), dtype=float)
    if (column := columns.optional(ORDER)) is None:
        advice = "--order-column '' if the rows are in that order"
        if not (
            candidates := [
                *columns.free,
                *([columns.roles[PATIENT]] if PATIENT in columns.roles else []),
            ]
        ):
            raise ValueError(f"the table has no column for the order of enrolment: give {advice}")
        raise columns.question(ORDER, candidates, f"--order-column COLUMN, or {advice}")
    return times(rows, column)


def _check_ids(rows: Rows, column: int | None) -> None:
    if column is not None:
        ids = pd.DataFrame({"id": rows.parsed(column, folded), "of": rows.frame[ORIGIN].to_numpy()})
        problem = (
            "is the id of an earlier row too. Keep one row per patient with --where COLUMN=VALUE, "
            "or give --id-column '' if these are different patients"
        )
        rows.refuse((ids.duplicated() & (ids["id"] != "")).to_numpy(), column, problem)


def _measure(
    rows: Rows, column: int, unknown: frozenset[str], words: bool, is_positive: bool
) -> Floats:
    values = numbers(rows, column, unknown, words=words)
    rows.refuse((values < 0) & is_positive, column, "is below 0")
    if np.isnan(values).all():
        raise ValueError(f"column {rows.titles[column]!r} has no values")
    return values


def _arms(rows: Rows, columns: list[int], merge: Mapping[Any, Any]) -> tuple[tuple[str, ...], Ints]:
    """Return the arms' names in alphabetical order, and each row's arm."""
    unused, labels = {str(old): str(new) for old, new in merge.items()}, []
    merges = dict(unused)
    for column in columns:
        codes = rows.parsed(column, _arm_code)
        spelling = dict(zip(codes[::-1], rows.parsed(column, as_text)[::-1], strict=True))
        target = {value: value for value in spelling}
        for old, new in merges.items():
            label = code(folded(old).removeprefix(f"{folded(rows.titles[column])}:"))
            if label in spelling and code(new) in spelling:
                joined = target[label], target[code(new)]
                target = {key: joined[1] if to == joined[0] else to for key, to in target.items()}
                unused.pop(old, None)
        prefix = f"{rows.titles[column]}=" if len(columns) > 1 else ""
        named = {value: prefix + spelling[to] for value, to in target.items()}
        labels.append([named[value] for value in codes])
    if unused:
        old, new = unused.popitem()
        raise ValueError(f"cannot merge {old!r} into {new!r}: no arm column has both labels")
    arms = [", ".join(parts) for parts in zip(*labels, strict=True)]
    names = sorted(set(arms), key=folded)
    if not 2 <= len(names) <= MAX_ARMS:
        raise ValueError(
            f"a trial needs from 2 to {MAX_ARMS} arms, found {len(names):,}: {shown(names)}"
        )
    index = {name: arm for arm, name in enumerate(names)}
    return tuple(names), np.array([index[name] for name in arms], dtype=np.int64)


def _arm_code(cell: Any) -> str:
    if code(cell) in UNKNOWN - {"-"}:  # a factorial trial may write + and -
        raise ValueError("names no arm")
    return code(cell)
