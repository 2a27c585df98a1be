"""A run's folder holds no secret, and its reports no path of their author's."""

import contextlib
import io
import json
import zipfile
from pathlib import Path

import pytest

import trivet
from tests.released.archive import RELEASES, unpack
from tests.reports.command_line import run_trivet
from tests.runs.support import files_under, run
from tests.toy.install import POLICIES
from trivet.contract.errors import TrivetError, UsageError

pytestmark = pytest.mark.usefixtures("toy")

KEY = "sk-FAKE-1234"
FACTORIES = """
def make(**arguments):
    return Seeing()

def failing(api_key, at):
    def predict(observation):
        if at == "action" and observation.instruction.startswith("Carry"):
            raise trivet.contract.errors.InvalidActionError(f"{api_key} is out of credit")
        if at == "query" and observation.instruction.startswith("Carry"):
            raise PermissionError(f"401 for {api_key!r} and {os.environ['LAB_SERVICE_TOKEN']}")
        return np.zeros(7)

    if at == "load":
        raise PermissionError(f"401 for {api_key}")
    return predict
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = tmp_path / "private folder" / "mine.py"
    file.parent.mkdir()
    file.write_text(f"import trivet\n{POLICIES.read_text()}{FACTORIES}")
    return file


def everything_in(folder):
    """The text of every file, and of the policy's files in the archive."""
    texts = []
    for path, data in files_under(Path(folder)).items():
        if path.name == "source.zip":
            archive = zipfile.ZipFile(io.BytesIO(data))
            data = b"".join(archive.read(name) for name in archive.namelist() if name.startswith("policy/"))
        texts.append(data.decode(errors="replace"))
    return "\n".join(texts)


@pytest.mark.parametrize(
    ("secret", "arguments"),
    [
        (KEY, {"api_key": KEY}),
        ("hunter2", {"service": {"PASSWORD": "hunter2"}}),
        ("hunter2", {"url": "https://me:hunter2@example.org/model"}),
        ("hf_FAKEfakeFAKEfake1234", {"hub": "hf_FAKEfakeFAKEfake1234"}),
    ],
)
def test_no_file_holds_a_secret_argument_and_resuming_notices_another(mine, capsys, secret, arguments):
    options = {"policy": f"{mine}:make", "count": 1, "videos": "none"}
    trivet.evaluate("toy", "run", policy_args=arguments | {"temperature": 0.625}, **options)
    assert run_trivet("report", "run") == run_trivet("compare", "run", "run") == 0
    assert "0.625" in Path("run/report.md").read_text()
    assert secret not in everything_in("run") + "".join(capsys.readouterr())

    run("run", policy_args=arguments | {"temperature": 0.625}, resume=True, **options)
    other = json.loads(json.dumps(arguments).replace(secret, f"{secret}5"))
    with pytest.raises(UsageError, match=f"policy.arguments.{next(iter(arguments))}") as refused:
        run("run", policy_args=other | {"temperature": 0.625}, resume=True, **options)
    assert secret not in str(refused.value)


@pytest.mark.parametrize("at", ["load", "query", "action"])
def test_a_secret_in_an_exception_is_not_recorded(mine, monkeypatch, at):
    monkeypatch.setenv("LAB_SERVICE_TOKEN", "from-the-environment")
    arguments = {"api_key": "plain-words", "at": at}
    with contextlib.suppress(TrivetError):
        run("run", policy=f"{mine}:failing", policy_args=arguments, count=1, in_workers=True)
    recorded = everything_in("run")
    assert "<secret> is out of credit" in recorded or "401 for <secret>" in recorded or "401 for '<secret>'" in recorded
    assert "plain-words" not in recorded
    assert "from-the-environment" not in recorded


def test_a_file_with_a_secret_in_it_is_hashed_but_not_archived(mine):
    mine.write_text(f"{mine.read_text()}\nAPI_KEY = '{KEY}'")
    folder = run("run", policy=f"{mine}:make", count=1)
    assert KEY not in everything_in("run")
    assert "private folder/mine.py" in folder.manifest.policy.files
    assert run_trivet("verify", "run") == 0


def test_no_report_holds_an_absolute_path(mine, tmp_path, monkeypatch):
    checkpoint = mine.with_name("step_100.pt")
    checkpoint.write_text("weights")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    arguments = {"checkpoint": str(checkpoint), "more": {"stats": [f"{tmp_path}/missing.json"]}}
    trivet.evaluate("toy", tmp_path / "run", policy=f"{mine}:make", policy_args=arguments, count=1, progress=False)
    assert run_trivet("report", tmp_path / "run", "--to", "sent") == 0
    for report in (tmp_path / "run" / "report.html", *Path("sent").iterdir()):
        text = report.read_text().replace("\\_", "_")
        assert "step_100.pt" in text
        assert not [part for part in (tmp_path.name, tmp_path.parent.name, "private folder") if part in text]


def test_reports_of_a_run_that_recorded_its_secret_leave_it_out(tmp_path):
    old = unpack(RELEASES[0], "runs/builtin-policy", tmp_path)
    assert KEY in everything_in(old)
    assert run_trivet("report", old, "--to", tmp_path / "sent") == 0
    assert not [text for text in (KEY, "/home/someone") if text in everything_in(tmp_path / "sent")]


def test_escapes_and_stray_bytes_in_a_policy_id_are_spelt_out(tmp_path, capsys):
    given = "v1\x1b[2J\x1b]0;title\x07\udcff\nPASSED"
    assert run_trivet("run", "toy", tmp_path, "--policy", f"{POLICIES}:seeing", "--count", 1, "--policy-id", given) == 0
    assert run_trivet("report", tmp_path) == run_trivet("compare", tmp_path, tmp_path) == 0
    texts = ["".join(capsys.readouterr()), *(path.read_text() for path in tmp_path.glob("report.*"))]
    assert r"v1\x1b[2J\x1b]0;title\x07\udcff\nPASSED" in texts[0]
    assert not [text for text in texts if "\x1b" in text or "\x07" in text]


def test_another_option_that_is_not_utf_8_is_refused(tmp_path, capsys):
    assert (
        run_trivet("run", "toy", tmp_path, "--policy", f"{POLICIES}:seeing", "--policy-arg", "checkpoint=\udcff") == 2
    )
    assert "--policy-arg holds bytes that are not UTF-8" in capsys.readouterr().err
