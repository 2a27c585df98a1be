"""What Trivet needs to know of a torch model. It never imports torch itself."""

from __future__ import annotations

import functools
import hashlib
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

_SAMPLED_VALUES = 1024


def is_module(value: Any) -> bool:
    return "torch.nn" in sys.modules and issubclass(type(value), sys.modules["torch.nn"].Module)


def is_plain_tensor(value: Any) -> bool:
    """Not a parameter, nor a sparse, quantised, sharded or offloaded tensor."""
    return "torch.nn" in sys.modules and type(value) is sys.modules["torch"].Tensor and _has_values(value)


def attributes_of_module(module: Any) -> dict[str, Any]:
    """Its buffers, the attributes that its author gave it, and its children but for torch's own plain layers."""
    own = {name: value for name, value in vars(module).items() if name not in _bookkeeping()}
    children = {name: child for name, child in module.named_children() if not _is_plain_layer(child)}
    return own | dict(module.named_buffers(recurse=False)) | children


def weights_digest(modules: Iterable[Any]) -> str | None:
    """The SHA-256 of an even sample of every parameter, wherever it was loaded from. None if there is none."""
    torch, digests = sys.modules.get("torch"), []
    for parameter in {id(each): each for module in modules for each in module.parameters()}.values():
        if torch and type(parameter) in (torch.Tensor, torch.nn.Parameter) and _has_values(parameter):
            sample = parameter.detach().reshape(-1)[:: parameter.numel() // _SAMPLED_VALUES + 1]
            values = sample.cpu().clone(memory_format=torch.contiguous_format).view(torch.uint8).numpy()
            digests.append(hashlib.sha256(values.tobytes()).digest())
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest() if digests else None


def layers_in_training_mode(modules: Iterable[Any]) -> list[Any]:
    """Without the losses and image transforms that nobody calls `eval` on, since it makes no difference to them."""
    layers = {id(layer): layer for module in modules for layer in module.modules() if getattr(layer, "training", False)}
    return [
        layer
        for layer in layers.values()
        if "Drop" in type(layer).__name__
        or getattr(layer, "track_running_stats", False)
        or next(layer.parameters(recurse=False), None) is not None
    ]


@contextmanager
def keeping_running_statistics(modules: Iterable[Any]) -> Iterator[None]:
    """Batch norm in training mode learns from whatever it is shown, and must not learn from an evaluation."""
    layers = [layer for layer in layers_in_training_mode(modules) if getattr(layer, "track_running_stats", False)]
    saved = [(buffer, buffer.clone()) for layer in layers for buffer in layer.buffers() if is_plain_tensor(buffer)]
    try:
        yield
    finally:
        for buffer, values in saved:
            overwrite_tensor(buffer, values)


def overwrite_tensor(tensor: Any, values: Any) -> None:
    with sys.modules["torch"].inference_mode():  # The only mode in which every kind of tensor may be written to.
        tensor.copy_(values)


def settings_of_this_thread() -> Callable[[], AbstractContextManager[Any]]:
    """torch keeps its gradient mode, autocast and device for each thread. The result applies them in another."""
    if "torch.nn" not in sys.modules:
        return ExitStack
    torch = sys.modules["torch"]
    modes = [
        (torch.inference_mode, torch.is_inference_mode_enabled()),
        (torch.set_grad_enabled, torch.is_grad_enabled()),
    ]
    for device in filter(torch.is_autocast_enabled, ("cpu", "cuda")):
        modes.append((functools.partial(torch.autocast, device), torch.get_autocast_dtype(device)))
    if torch.cuda.is_initialized():
        modes.append((torch.cuda.device, torch.cuda.current_device()))

    @contextmanager
    def applied() -> Iterator[None]:
        with ExitStack() as stack:
            for mode, setting in modes:
                stack.enter_context(mode(setting))
            yield

    return applied


def _has_values(tensor: Any) -> bool:
    return tensor.layout is sys.modules["torch"].strided and not (tensor.is_meta or tensor.is_quantized)


def _is_plain_layer(module: Any) -> bool:
    return type(module).__module__.startswith("torch.nn.") and next(module.children(), None) is None


@functools.cache
def _bookkeeping() -> frozenset[str]:
    return frozenset(vars(sys.modules["torch.nn"].Module()))
