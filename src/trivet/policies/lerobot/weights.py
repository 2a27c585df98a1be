"""Has LeRobot load a checkpoint's model and processors, and makes sure that it took the weights."""

from __future__ import annotations

import contextlib
import io
import json
import logging
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from trivet.contract.errors import UsageError, install_command, unknown_name

_WEIGHTS_LEFT_OUT = re.compile(r"^.*(Missing key|Could not load state dict).*$", re.MULTILINE)
"""LeRobot only logs or prints these, and goes on with random weights."""


class Pipeline(NamedTuple):
    preprocessor: Any
    model: Any
    postprocessor: Any

    def reset(self) -> None:
        for part in self:
            part.reset()


def load_pipeline(folder: Path, overrides: Mapping[str, Any]) -> Pipeline:
    """`overrides` replace fields of the checkpoint's config. Raises `UsageError`."""
    from lerobot.policies import make_policy, make_pre_post_processors

    with _explaining_failures(folder):
        config = _read_config(folder, overrides)
        with _overhearing() as said:
            # It wants an environment only for the features that a checkpoint lacks, and this one has them all.
            model = make_policy(config, env_cfg=SimpleNamespace(features={}, features_map={})).eval()
        device = {"device_processor": {"device": str(config.device)}}
        preprocessor, postprocessor = make_pre_post_processors(config, folder, preprocessor_overrides=device)
    if complaint := _WEIGHTS_LEFT_OUT.search(said.getvalue()):
        raise UsageError(
            f"LeRobot left some of the weights of {folder} random. It said: {complaint[0]:.300}\n"
            "Use the version of LeRobot that trained it, and no --policy-arg that changes the network's shape."
        )
    return Pipeline(preprocessor, model, postprocessor)


def _read_config(folder: Path, overrides: Mapping[str, Any]) -> Any:
    from lerobot.configs import PreTrainedConfig
    from lerobot.utils.device_utils import auto_select_torch_device, is_torch_device_available
    from lerobot.utils.import_utils import register_third_party_plugins

    register_third_party_plugins()
    fields = json.loads((folder / "config.json").read_bytes())
    for name in overrides.keys() - fields.keys():
        raise unknown_name("--policy-arg for this checkpoint:", name, fields)
    # The checkpoint names the device that trained it, and LeRobot would put any other in place of an absent one.
    device = str(overrides.get("device") or auto_select_torch_device())
    if not is_torch_device_available(device):
        raise UsageError(f"PyTorch finds no device {device} here. Leave out --policy-arg device.")
    texts = {name: value if isinstance(value, str) else json.dumps(value) for name, value in overrides.items()}
    if "pretrained_backbone_weights" in fields:  # LeRobot would download them, only to overwrite them.
        texts["pretrained_backbone_weights"] = "null"
    flags = [f"--{name}={text}" for name, text in (texts | {"device": device}).items()]
    return PreTrainedConfig.from_pretrained(folder, cli_overrides=flags)


@contextlib.contextmanager
def _overhearing() -> Iterator[io.StringIO]:
    said = io.StringIO()
    handler = logging.StreamHandler(said)
    logging.getLogger().addHandler(handler)
    try:
        with contextlib.redirect_stdout(said):
            yield said
    finally:
        logging.getLogger().removeHandler(handler)


@contextlib.contextmanager
def _explaining_failures(folder: Path) -> Iterator[None]:
    """None of the user's code has run, so a traceback would tell them nothing."""
    try:
        yield
    except UsageError:
        raise
    except ImportError as error:
        # LeRobot's own messages name the extra that a kind of policy needs.
        extra = re.search(r"lerobot\[[\w,-]+\]", str(error))
        advice = f"Run: {install_command(extra[0] if extra else error.name or 'lerobot[all]')}"
        raise UsageError(f"LeRobot lacks a package for {folder}: {error}\n{advice}") from None
    except Exception as error:
        raise UsageError(
            f"LeRobot cannot load {folder}: {type(error).__name__}: {error!s:.1500}\n"
            "Check that the checkpoint was copied whole, and use the version of LeRobot that trained it."
        ) from None
