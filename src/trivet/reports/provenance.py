"""Where each run's numbers came from."""

from __future__ import annotations

import json
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from trivet.reports.results import Run


def provenance(run: Run) -> dict[str, str]:
    """Text by label. The text is empty where the run has nothing to say."""
    manifest, receipt = run.manifest, run.receipt
    switches = {"--sensors": manifest.sensors, "--record-images": manifest.record_images}
    switches["--audit-reset"] = manifest.audit_reset
    return {
        "Status": f"{receipt.status}, {run.finished_episodes:,} of {manifest.planned_episodes:,} episodes",
        "Benchmark": manifest.benchmark,
        "Simulator": f"{manifest.simulator}, scene version {manifest.scene_version}",
        "Renderer": manifest.renderer,
        "Split": manifest.split,
        "Seed": str(manifest.seed),
        "Horizon": f"--max-steps {manifest.max_steps}" if manifest.max_steps else manifest.horizon,
        "Latency": f"{manifest.latency_ms:g} ms" if manifest.latency_ms else "",
        "Switches": " ".join(flag for flag, given in switches.items() if given),
        "Policy": manifest.policy.name + " (privileged)" * manifest.privileged,
        "Policy ID": manifest.policy.id or "",
        "Policy arguments": _lines(manifest.policy.arguments),
        "Policy files": _lines(manifest.policy.files),
        "Execution steps": str(manifest.execution_steps or ""),
        "Signature": json.dumps(manifest.signature, indent=1) if manifest.signature else "",
        "Adapters": "\n".join(map(_text, manifest.adapters)),
        "Retries": "\n".join(f"{each.task} {each.index}: {each.kind}" for each in receipt.retries),
        "Started": manifest.created,
        "Wall time": str(timedelta(seconds=round(receipt.wall_seconds))),
        "Platform": manifest.platform,
        "Packages": ", ".join(f"{name} {version}" for name, version in manifest.packages.items()),
        "Simulator details": _lines(manifest.simulator_details),
        "Assets": _lines(manifest.assets),
        "Source SHA-256": manifest.source_sha256,
        "Manifest SHA-256": receipt.manifest_sha256,
    }


def _lines(values: Mapping[str, Any]) -> str:
    return "\n".join(f"{name}: {_text(value)}" for name, value in values.items())


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
