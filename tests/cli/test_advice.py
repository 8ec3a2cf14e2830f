"""Every suggestion in an error about a table is followed, and must lead to an answer."""

import pytest
from helpers import case, suggested

HEAD = "day,name,visitors,conversions\n"
AB = ["ab", "--runs", "2", "--batches", "2"]
TRIAL = ["trial", "--runs", "2", "--reruns", "19", "--agent", "uniform", "--delay-days", "1"]
DEATHS = [*TRIAL, "--outcome-column", "death"]
VISITS = "id,time stamp,group,converted\n1,2025-01-01,a,1\n2,2025-01-01,a,0\n3,2025-01-01,b,1\n"
CASES = {
    "unsubscribes.csv": (AB, {"COLUMN": "unsubscribes"}),
    "cancelled_orders.csv": (AB, {"COLUMN": "bookings"}),
    "send_time.csv": (AB, {"COLUMN": "Unique Opens"}),
    "running_totals_stopped.csv": (AB, {}),
    "spend_as_visitors.csv": (AB, {"COLUMN": "spend"}),
    HEAD + "1,a,90,1\n2,a,80,9\n3,b,85,4\n": (AB, {}),
    HEAD.replace("day", "when") + "1,a,90,9\n1,b,80,1\n2,a,85,4\n2,b,95,4": (
        AB,
        {"COLUMN": "when", "COLUMN=VALUE": "when=1"},
    ),
    "day,name,device,visitors,conversions\n1,a,pc,90,9\n1,b,pc,80,1\n1,a,tv,85,4\n1,b,tv,95,4": (
        AB,
        {"COLUMN=VALUE": "device=pc"},
    ),
    HEAD + "1,a,90,1\n1,b,80,1\n2,a,70,4\n2,c,85,4\n": (
        [*AB, "--planned-periods", "1"],
        {"COLUMN!=NAME": "name!=c"},
    ),
    "name,visitors,conversions\noriginal,90,9\nbaseline,80,1": (AB, {"NAME": "baseline"}),
    "page,visitors,conversions\na,90,9\nb,80,1": (AB, {"COLUMN": "page"}),
    VISITS + "4,2025-01-01,b,\n": (AB, {}),
    VISITS + "4,11:48.6,b,1\n": (AB, {}),
    VISITS + ",2025-01-01,b,1\n": (AB, {}),
    VISITS + "1,2025-01-01,b,1\n": (AB, {}),
    "group,basket\na,1.5\na,0\nb,2.5\nb,0": (AB, {"COLUMN": "basket"}),
    "death.csv": ([*DEATHS, "--records"], {}),
    "spaces.txt": ([*TRIAL, "--success", "0", "--records"], {"COLUMN": "death"}),
    "two_rows_per_patient.csv": (
        [*DEATHS, "--success", "0", "--records"],
        {"COLUMN=VALUE": "etype=2"},
    ),
    "arm,cured\n" + "a,1\nb,0\n" * 9: (["analyse", "--fixed-size"], {}),
    "arm,cured,day\n" + "a,1,1\nb,0,2\n" * 9: (["analyse"], {}),
    "arm,result\na,good\na,bad\nb,good\nb,bad": ([*TRIAL, "--records"], {"VALUE,VALUE": "good"}),
}


@pytest.mark.parametrize("table", CASES)
def test_each_suggestion_works(table, command, refusal, tmp_path):
    path = tmp_path / "table.csv" if "\n" in table else case(table)
    if "\n" in table:
        path.write_text(table)
    arguments, words = CASES[table]
    suggestions = suggested(refusal(*arguments, path), **words)
    assert suggestions
    for suggestion in suggestions:
        assert "%" in command(*arguments, path, *suggestion)
