"""Where each run's numbers came from."""

from __future__ import annotations

import json
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from trivet.contract.perturbations import as_option
from trivet.reports.results import Run
from trivet.reports.timing import timing_in_words
from trivet.reports.wording import origin_in_words, time_limit_in_words


def provenance(run: Run) -> dict[str, str]:
    """Text by label. The text is empty where the run has nothing to say."""
    manifest, receipt = run.public.manifest, run.receipt
    switches = {"--sensors": manifest.sensors, "--record-images": manifest.record_images}
    switches["--audit-reset"] = manifest.audit_reset
    return {
        "Status": f"{receipt.status}, {run.finished_episodes:,} of {manifest.planned_episodes:,} episodes",
        "Benchmark": manifest.benchmark,
        "Simulator": f"{manifest.simulator}, scene version {manifest.scene_version}",
        "Simulator options": _lines(manifest.simulator_settings),
        "Renderer": manifest.renderer + (f", on {manifest.gl_backend}" if manifest.gl_backend else ""),
        "Sensors": "--extra-sensors: more than the benchmark's contract gives" * manifest.extra_sensors,
        "Split": manifest.split,
        "Seed": str(manifest.seed),
        "Time limit": time_limit_in_words(manifest),
        "Branch of": origin_in_words(manifest),
        "Latency": f"{manifest.latency_ms:g} ms" if manifest.latency_ms else "",
        "Perturbations": as_option(manifest.perturbations),
        "Instructions": _lines({task: " | ".join(each) for task, each in manifest.instructions.items()}),
        "Switches": " ".join(flag for flag, given in switches.items() if given),
        "Policy": manifest.policy.name + " (privileged)" * manifest.privileged,
        "Policy ID": manifest.policy.id or "",
        "Policy arguments": _lines(manifest.policy.arguments),
        "Policy files": _lines(manifest.policy.files),
        "Policy weights SHA-256": manifest.policy.weights or "",
        "Policy libraries": _listed(manifest.policy.libraries),
        "Execution steps": str(manifest.execution_steps or ""),
        "Signature": json.dumps(manifest.signature, indent=1) if manifest.signature else "",
        "Adapters": "\n".join(map(_text, manifest.adapters)),
        "Retries": "\n".join(f"{each.task} {each.index}: {each.kind}" for each in receipt.retries),
        "Started": manifest.created,
        "Wall time": str(timedelta(seconds=round(receipt.wall_seconds))),
        **dict.fromkeys(("Time", "Queries", "To go faster"), ""),
        **timing_in_words(receipt.timing),
        "Platform": manifest.platform,
        "Machine": "\n\n".join(map(_lines, [manifest.machine, *run.public.data(receipt.other_machines)])),
        "Packages": _listed(manifest.packages),
        "Simulator details": _lines(manifest.simulator_details),
        "Assets": _lines(manifest.assets),
        "Source SHA-256": manifest.source_sha256,
        "Benchmark SHA-256": manifest.benchmark_sha256 or "",
        "Manifest SHA-256": receipt.manifest_sha256,
    }


def _listed(versions: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in versions.items())


def _lines(values: Mapping[str, Any]) -> str:
    return "\n".join(f"{name}: {_text(value)}" for name, value in values.items())


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
