"""Runs one of Fallow's audits, and keeps its receipt."""

from __future__ import annotations

import importlib
import importlib.metadata
import importlib.util
import json
from pathlib import Path
from typing import Any

from trivet.contract.errors import UsageError, missing_extra, unknown_name
from trivet.fallow.audits.checks import AuditReport
from trivet.runs.planning.provenance import package_versions
from trivet.runs.storage.writer import write_whole
from trivet.sim.engines import BUILTIN, engine_versions

AUDITS = ("objects", "controls", "inertia", "physics", "particles")
RECEIPT = "receipt.json"


def run_audit(name: str, out: Path, **options: Any) -> AuditReport:
    """`out` must be new or empty. An audit that raises still leaves a receipt, which has not passed."""
    if name not in AUDITS:
        raise unknown_name("audit", name, AUDITS)
    versions = package_versions() | engine_versions(options.get("sim", BUILTIN))
    if name == "particles":
        versions |= _warps_version()
    _claim(out)
    receipt = {
        "format_version": 1,
        "audit": name,
        "options": options,
        "versions": versions,
    }
    try:
        findings: AuditReport = getattr(importlib.import_module(f"trivet.fallow.audits.{name}"), f"audit_{name}")(
            **options
        )
    except Exception as error:
        _write(out / RECEIPT, {"passed": False, **receipt, "error": f"{type(error).__name__}: {error}"})
        raise
    for file, document in findings.documents.items():
        _write(out / file, document)
    checks = [check.as_json() for check in findings.checks]
    _write(out / RECEIPT, {"passed": not findings.failures, **receipt, "checks": checks})
    return findings


def _warps_version() -> dict[str, str]:
    if not all(map(importlib.util.find_spec, ("warp", "matplotlib"))):
        raise missing_extra("The particle audit", "particles")
    return {"warp-lang": importlib.metadata.version("warp-lang")}


def _claim(out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
        if any(out.iterdir()):
            raise UsageError(f"{out} is not empty. Choose a new or empty folder.")
    except OSError as error:
        raise UsageError(f"Cannot use {out} as a folder: {error.strerror}. Choose another.") from None


def _write(path: Path, document: Any) -> None:
    if not isinstance(document, bytes):
        document = json.dumps(document, indent=2, allow_nan=False).encode() + b"\n"
    write_whole(path, document)
