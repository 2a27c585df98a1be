import csv
import io
import json
import math
import re
from datetime import date
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.reports.command_line import run_trivet
from trivet.contract.errors import UsageError
from trivet.contract.record_files import LARGEST_FILE_BYTES
from trivet.fallow.audits.benches import bare_worktop
from trivet.fallow.audits.inventory import current_estimates
from trivet.fallow.calibration.comparison import FORM, compare_with_estimates
from trivet.fallow.calibration.parsing import conversion, read_date, read_number
from trivet.fallow.tasks.pan import PAN

RECORD = dict(zip(FORM.fields, ("pan", "mass", 812.5, "g", 1.5, "Scale", "Lab A", "2025-03-14"), strict=True))
HEADER, ROW = ",".join(FORM.fields), "pan,mass,812.5,g,1.5,Scale,Lab A,2025-03-14"


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="records"):
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return compare_with_estimates(tmp_path / name)

    return write_and_read


def as_csv(*records):
    text = io.StringIO()
    csv.writer(text).writerows([FORM.fields, *(record.values() for record in records)])
    return text.getvalue()


def test_a_record_is_converted_and_set_beside_its_estimate(read):
    (found,) = read([RECORD])
    assert (found.value, found.uncertainty, found.unit) == (pytest.approx(0.8125), pytest.approx(0.0015), "kg")
    assert (found.estimate, found.agrees, found.when) == (0.8, False, date(2025, 3, 14))
    assert [read([RECORD | {"uncertainty": grams}])[0].agrees for grams in (6.2, 6.3)] == [False, True]


def test_the_docs_example_prints_what_the_docs_show_and_applies_nothing(tmp_path, capsys):
    page = (Path(__file__).parents[2] / "docs" / "benchmarks" / "fallow-physics.md").read_text(encoding="utf-8")
    table, output = re.search(r"```csv\n(.*?)```.*?\$ trivet calibration \S+\n(.*?)```", page, re.DOTALL).groups()
    (tmp_path / "records.csv").write_text(table)
    before = current_estimates()
    assert run_trivet("calibration", tmp_path / "records.csv") == 0
    assert capsys.readouterr().out == output
    assert current_estimates() == before
    assert bare_worktop({"pan": PAN.design}).body("pan").mass == pytest.approx(0.8)
    assert [path.read_text() for path in tmp_path.iterdir()] == [table]


def test_json_output_and_a_misspelt_object(tmp_path, capsys):
    (tmp_path / "records.json").write_text(json.dumps([RECORD, RECORD | {"object": "pann"}]))
    assert run_trivet("calibration", tmp_path / "records.json", "--json") == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["applied"], [each["agrees"] for each in printed["measurements"]]) == (False, [False, None])
    assert run_trivet("calibration", tmp_path / "records.json") == 0
    assert "NO ESTIMATE. Did you mean pan mass?" in capsys.readouterr().out


@pytest.mark.parametrize(
    "content",
    [
        RECORD,
        {"site": "Bench 2", "measurements": [RECORD | {"notes": ["dry"]}]},
        [{key.upper(): str(value) for key, value in RECORD.items()}],
        f"{HEADER}\n{ROW}",
        f'{HEADER},notes\n{ROW},"dry,\nand cold"',
        [RECORD | {"object": "\uff50\uff41\uff4e"}],
        f"\ufeffWeighing, spring\r\n\r\n{HEADER.title()},\r\n,,,\r\n# first day\r\n{ROW},\r\n{HEADER},\r\n",
        f"no.,{HEADER}\n#1,{ROW}\n# checked",
        f"{HEADER}\n{ROW}".replace(",", "\t"),
        f"{HEADER}\n{ROW}".replace(",", ", "),
        f"{HEADER.replace(',', ';')}\nPan;Mass;812,5;G;± 1,5;Scale;Lab A;14.03.2025",
        "Date,Measured by,Method,Uncertainty,Units,Value,Quantity,Object\n14 Mar 2025,Lab A,Scale,1.5,g,812.5,mass,pan",
    ],
)
def test_a_file_reads_alike_however_it_was_saved(content, read):
    assert read(content) == read([RECORD])


@pytest.mark.parametrize(
    ("fields", "value", "uncertainty"),
    [
        (("pan", "mass", 2, "lb", "1%"), 0.90718474, 0.0090718474),
        (("pan", "start temperature", 356, "°F", 9), 180, 5),
        (("pan", "start temperature", 453.15, "K", 2), 180, 2),
        (("oven", "thermostat_band", 9, "degF", 0.9), 5, 0.5),
        (("oven", "dial_friction", 0.003, "Nm", 0.001), 0.003, 0.001),
        (("water", "density", 0.997, "g/cm3", 0.001), 997, 1),
        (("water", "specific_heat", 4.18, "kJ/(kg·K)", 0.01), 4180, 10),
        (("pan", "handle_mass_share", 14, "%", "1%"), 0.14, 0.01),
        (("worktop", "friction", 0.4, "-", 0.1), 0.4, 0.1),
    ],
)
def test_units(fields, value, uncertainty, read):
    (found,) = read([RECORD | dict(zip(FORM.fields, fields, strict=False))])
    assert (found.value, found.uncertainty) == pytest.approx((value, uncertainty))


def test_every_estimate_can_be_measured_in_its_own_unit():
    assert {conversion(unit, unit) for unit in {each.unit for each in current_estimates()}} == {(1, 0)}


@pytest.mark.parametrize(
    ("field", "given", "message"),
    [
        *((field, "", "is missing") for field in FORM.fields),
        ("who", "unknown", "is missing"),
        ("value", "812 g", "is not a finite number"),
        ("value", float("nan"), "is not a finite number"),
        ("value", -812, "is impossible for mass"),
        ("value", "10³", "is not a finite number"),
        ("unit", "Yg^9 Ym^9", "cannot be converted to kg"),
        ("when", "1" * 40 + "h", "is not a whole date"),
        ("when", "25-03-14", "could be 2014-03-25 or 2025-03-14"),
        ("unit", "mm", "cannot be converted to kg"),
        ("unit", "9**9**9", "is not a known unit"),
        ("uncertainty", 0, "must come to more than 0"),
        ("method", "x" * 1001, "over the limit"),
        ("when", "01/02/2024", "could be 2024-01-02 or 2024-02-01"),
        ("when", "March 2025", "is not a whole date"),
        ("when", "2999-01-01", "is in the future"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_is_named_by_record_and_field(field, given, message, read):
    records = [RECORD, RECORD | {field: given}]
    for content, place in ((records, "record 2"), (as_csv(*records), r"record 2 \(line 3\)")):
        with pytest.raises(UsageError, match=rf"records:\n  {place}, {field}:.*{message}.*$"):
            read(content)


def test_every_fault_is_listed_up_to_a_limit(tmp_path, capsys):
    (tmp_path / "records.csv").write_text(as_csv(*[RECORD | {"value": "?", "who": ""}] * 500))
    assert run_trivet("calibration", tmp_path / "records.csv") == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("is missing"), printed.err.count("...and more")) == ("", 20, 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header was found"),
        (HEADER, "holds no records"),
        (HEADER.replace("method", "value"), "has 2 value, no method"),
        (f"{HEADER}\n{ROW.replace('812.5', '812,5')}", "record 1 .line 2.: it has more cells"),
        (f"{HEADER}\npan,mass,1.500,g,2,Scale,Lab A,2025-03-14".replace(",", ";"), "could be 1.5 or 1500"),
        (f"{HEADER}\n{ROW}".encode("utf-16"), "is not UTF-8 text"),
        (f'{HEADER},notes\n{ROW},\n{ROW},"dry\n{ROW},', "a quote on line 3 takes in the rows below"),
        ([RECORD | {"unit": "t", "uncertainty": 1e308}], "uncertainty: .* is too large"),
        ([RECORD | {"object": "worktop", "quantity": "friction", "unit": "dB"}], "cannot be converted to 1"),
        ("[{]", "is not valid JSON"),
        ("[3]", "record 1: expected an object"),
        ([RECORD | {"value": True}], "value: True should be a number"),
        ('{"value": 1, "Value": 2}', "value is given twice"),
        ({"first": [RECORD], "second": [RECORD]}, "several lists"),
        ("[" * 100_000, "nested too deeply"),
        (" " * (LARGEST_FILE_BYTES + 1), "over the limit of 2 MB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unreadable_file_is_refused_with_its_cause(content, message, read):
    with pytest.raises(UsageError, match=message):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UsageError, match=r"Cannot read .*absent"):
        compare_with_estimates(tmp_path / "absent.csv")


def test_text_keeps_its_letters_and_cannot_act_on_a_terminal(read):
    (found,) = read([RECORD | {"who": "Küchen\u200clabor", "method": "Scale\x1b[2J\nsecond\ud800"}])
    assert (found.who, found.method) == ("Küchen\u200clabor", "Scale[2J second")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.floats(-1e9, 1e9), st.sampled_from([".,", ",.", ", ", ".'"]), st.dates(date(1990, 1, 1), date(2090, 1, 1)))
def test_numbers_and_dates_survive_local_spelling(number, marks, day):
    text = f"{number:,.3f}".translate(str.maketrans(".,", marks))
    assert read_number(text, marks[0]) == round(number, 3)
    spellings = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y", "%Y-%m-%dT00:00:00+02:00")
    assert {read_date(day.strftime(spelling)) for spelling in spellings} == {day}


def spelled_from(*parts):
    return st.lists(st.sampled_from(parts), min_size=1, max_size=6).map("".join)


NUMBERS = st.floats() | spelled_from("1", "0", "500", ",", ".", "e308", "e-323", "-", "%", " ", "²", "±")
ODD_FIELDS = {
    "object": st.text(max_size=5),
    "value": NUMBERS,
    "uncertainty": NUMBERS,
    "unit": spelled_from("Yg", "qg", "g", "t", "degC", "dB", "^9", "^-9", "/", " ", "(", ")"),
    "when": spelled_from("2024", "12", "31", "-", "/", ".", " ", "T", ":", "Mar", "h", "inf", "1" * 40),
}
SPLICES = st.tuples(st.integers(0, 100), st.sampled_from([b'"', b",", b"\n", b"\0", b"[", b"\xff", b"\x1b"]))


@settings(
    derandomize=True, deadline=None, max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(st.fixed_dictionaries({}, optional=ODD_FIELDS), st.sampled_from([json.dumps, as_csv]), st.none() | SPLICES)
def test_any_file_gives_usable_measurements_or_a_printable_refusal(read, changes, write, splice):
    content = write(RECORD | changes).encode()
    if splice:
        content = content[: splice[0]] + splice[1] + content[splice[0] :]
    try:
        found = read(content)
    except UsageError as error:
        assert str(error).replace("\n", "").isprintable()
    else:
        assert all(math.isfinite(each.value) and 0 < each.uncertainty < math.inf for each in found)
