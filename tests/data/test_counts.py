import io

import pandas as pd
import pytest

from gym_bandits.data import read_counts

CLEAN = "name,visitors,conversions\nOld,3052,150\nNew,12000,1200\n"
EXPECTED = (("Old", "New"), [[3052, 12000]], [[150, 1200]])
FORMS = {
    "clean": CLEAN,
    "windows, with a title": "\ufeffOur test, March\r\n\r\n" + CLEAN.replace("\n", "\r\n"),
    "other names and order": "Clicks\tCTR\tHeadline\tImpressions\n"
    "150\t5%\tOld\t3052\n1200\t10%\tNew\t12000",
    "unknown names": "Variante;Besucher;Käufe\nOld;3.052;150\nNew;12 000;1.200",
    "thousands": 'Variant,Unique users,Converted users\nOld,"3,052",150.0\nNew,"12,000","1,200"',
    "a total": CLEAN + "Total,15052,1350\n",
    "an index": ",name,visitors,conversions\n0,Old,3052,150\n1,New,12000,1200",
}


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "counts.csv").write_bytes(text.encode())
        return content(read_counts(tmp_path / "counts.csv", **options))

    return read


def content(counts):
    return counts.names, counts.visitors.tolist(), counts.conversions.tolist()


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it(read, form):
    assert read(FORMS[form]) == EXPECTED


def test_a_dataframe():
    assert content(read_counts(pd.read_csv(io.StringIO(CLEAN)))) == EXPECTED


def test_periods(read):
    text = "when,name,visitors,conversions\n1,A,10,1\n1,B,20,2\n2,b,30,3\n"
    expected = (("A", "B"), [[10, 20], [0, 30]], [[1, 2], [0, 3]])
    assert read(text, period_column="when") == read(text.replace("when", "Day")) == expected
    with pytest.raises(ValueError, match=r"row 4.*repeats row 3.*--period-column"):
        read(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            CLEAN.replace("150", "4000"),
            "row 2, column 'conversions': '4000' is more than its 3,052",
        ),
        (CLEAN.replace("12000", "-5"), "row 3, column 'visitors': '-5' is negative"),
        (CLEAN.replace("New", "OLD"), "row 3, column 'name': 'OLD' repeats row 2"),
        (CLEAN.replace("150", "0.05"), "row 2, .* not a whole number"),
        (CLEAN.replace("150", ""), "row 2, column 'conversions': the empty cell"),
        (CLEAN.replace("12000", "12.000"), "row 3, .* decimals or thousands"),
        (CLEAN.replace("3052,150", "0,0"), "row 2, .* has no visitors"),
        (CLEAN.replace("12000", "1e12"), "past the limit"),
        (CLEAN + "Total,1,1\n", "row 4, .* not the sum"),
        ("variant,converted,others\nA,1,2\nB,1,2", "is the visitors"),
        ('name,users,clicks,note\nA,9,1,\nB,9,1,"new\nC,9,1,\n', "row 3 opens a quote"),
        (CLEAN.replace("visitors", "failures"), "which column is the visitors"),
        ("name,users,sessions,orders\nA,1,2,0\nB,1,2,0", "'users' and 'sessions' could each be"),
        (CLEAN.partition("\n")[2], "needs a header"),
        (CLEAN.rpartition("New")[0], "from 2 to 200 variants"),
    ],
)
def test_what_cannot_be_read_is_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_running_totals(read):
    rows = [f"{day},{name},{100 * day},{5 * day}" for day in (3, 2, 1) for name in "AB"]
    text = "\n".join(["day,name,visitors,conversions", *rows])
    with pytest.raises(ValueError, match="--cumulative"):
        read(text)
    own = (("A", "B"), [[100, 100]] * 3, [[5, 5]] * 3)
    assert read(text, cumulative=True) == read(text.replace("visitors", "Cumulative users")) == own
    assert read(text, cumulative=False)[1][0] == [300, 300]


def test_traffic_that_rises_and_falls_back_is_no_running_total(read):
    rows = [f"{day},{name},{n},5" for day, n in enumerate([100, 200, 100]) for name in "AB"]
    assert read("\n".join(["day,name,visitors,conversions", *rows]))[1][1] == [200, 200]
