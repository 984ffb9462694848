"""An accelerator for machines that have none: the `accelerator` fixture.

It answers as MPS, and its tensors are the CPU's, with a mark on their storage. It has the limits of
MPS and of CUDA together: an operation can't mix devices, there is no float64 and no `numpy()`, and
a recurrent layer keeps its weights in one storage. It has none of their kernels, and doesn't check
the backward pass, which torch derives from the forward one.
"""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

DEVICE = torch.device("mps", 0)
_FACTS = {"device": DEVICE, "is_cpu": False, "is_mps": True}
#: These take tensors of two devices, and their result is where the first is.
_MAY_MIX = {"copy_", "expand_as", "view_as", "reshape_as", "_has_compatible_shallow_copy_type"}
#: These wait for the device.
_READS = {"item", "tolist", "nonzero", "__bool__", "__int__", "__float__", "__index__"}


class SimulatedAccelerator(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        #: How often the host waited for a value, and how many linear layers ran on each side.
        self.waits = self.layers_here = self.layers_on_cpu = 0

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), getattr(func, "__name__", "")
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, Tensor)]
        is_here = any(map(_is_marked, tensors))
        if name == "__set__":
            return func(*args)
        if name == "__get__":
            if is_here and func.__self__.__name__ in _FACTS:
                return _FACTS[func.__self__.__name__]
            return _marked(func(*args)) if is_here else func(*args)
        if name in ("to", "cpu", "type_as"):
            return self._move(name, *args, **kwargs)
        if name in _MAY_MIX:
            return func(*args, **kwargs)
        if is_here:
            _require_one_device(name, args, tensors)
            if name in ("numpy", "__array__"):
                raise TypeError("can't convert a device's tensor to numpy. Use Tensor.cpu() first.")
            self.waits += name in _READS
        if name in ("linear", "addmm"):
            self.layers_here += is_here
            self.layers_on_cpu += not is_here
        if kwargs.get("device") is not None and name != "_parse_to":
            is_here = torch.device(kwargs["device"]).type == DEVICE.type
            kwargs["device"] = "cpu" if is_here else kwargs["device"]
            if name == "as_tensor" and tensors:
                return self._move("to", func(*args, **kwargs), DEVICE if is_here else "cpu")
        result = func(*args, **kwargs)
        return _marked(result) if is_here else result

    def _move(self, name, tensor, *args, copy=False, **kwargs):
        if args and isinstance(args[0], Tensor):
            args = DEVICE if _is_marked(args[0]) else args[0].device, args[0].dtype
        device, dtype, *_ = torch._C._nn._parse_to(*(["cpu"] if name == "cpu" else args), **kwargs)
        was_here = _is_marked(tensor)
        is_here = was_here if device is None else device.type == DEVICE.type
        self.waits += was_here and not is_here
        moved = tensor.to("cpu" if is_here else device, dtype, copy=copy or is_here != was_here)
        return _marked(moved) if is_here else moved


def flatten_parameters(layer):
    """What cuDNN does to a recurrent layer that is moved to its device."""
    weights = list(layer.parameters())
    if all(map(_is_marked, weights)):
        whole = torch.cat([weight.data.flatten() for weight in weights])
        for weight, part in zip(weights, whole.split([w.numel() for w in weights]), strict=True):
            weight.data = part.view_as(weight)


def _require_one_device(name, args, tensors):
    """A CPU's scalars may take part. So may its indices, and what is copied into a slice."""
    if name in ("__getitem__", "__setitem__") and _is_marked(args[0]):
        is_by_tensor = any(isinstance(leaf, Tensor) for leaf in tree_leaves(args[1]))
        tensors = [value for value in args[2:] if isinstance(value, Tensor) and is_by_tensor]
    if any(tensor.dim() and not _is_marked(tensor) for tensor in tensors):
        raise RuntimeError(f"Expected all tensors to be on the same device, in {name}.")


def _is_marked(tensor):
    return tensor.layout == torch.strided and hasattr(tensor.untyped_storage(), "is_simulated")


def _marked(result):
    for leaf in tree_leaves(result):
        if isinstance(leaf, Tensor) and leaf.layout == torch.strided:
            if leaf.dtype == torch.float64:
                raise TypeError("This device has no float64.")
            leaf.untyped_storage().is_simulated = True
    return result
