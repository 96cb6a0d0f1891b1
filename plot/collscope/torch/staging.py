"""Copies between tensors of any strides and the contiguous memory that collectives work on."""

from collections.abc import Sequence

import torch
from torch import Tensor


def is_dense(tensor: Tensor) -> bool:
    return (
        tensor.is_cpu
        and tensor.layout == torch.strided
        and not (tensor.is_quantized or tensor.is_nested)
    )


def are_alike(tensors: Sequence[Tensor], model: Tensor) -> bool:
    return all(
        is_dense(it) and it.dtype == model.dtype and it.shape == model.shape for it in tensors
    )


def is_plain(tensor: Tensor) -> bool:
    """Whether its memory holds its elements, in order."""
    return (
        tensor.is_contiguous()
        and type(tensor).__torch_dispatch__ is Tensor.__torch_dispatch__
        and not (tensor.is_conj() or tensor.is_neg())
    )


def empty(shape: Sequence[int], like: Tensor) -> Tensor:
    return torch.empty(shape, dtype=like.dtype, device="cpu")


def copy(to: Tensor, source: Tensor) -> None:
    """As with Gloo, autograd is not to see a collective's writes."""
    with torch.inference_mode():
        to.data.copy_(source.data.reshape(to.shape))


def plain(tensor: Tensor) -> Tensor:
    if is_plain(tensor):
        return tensor
    staged = empty(tensor.shape, tensor)
    copy(staged, tensor)
    return staged


def joined(tensors: Sequence[Tensor]) -> Tensor:
    whole = empty([sum(it.numel() for it in tensors)], tensors[0])
    for part, tensor in zip(whole.split([it.numel() for it in tensors]), tensors, strict=True):
        copy(part, tensor)
    return whole


def share_out(whole: Tensor, tensors: Sequence[Tensor]) -> None:
    for part, tensor in zip(whole.split([it.numel() for it in tensors]), tensors, strict=True):
        copy(tensor, part)


def landing_for(output: Tensor, sent: Tensor | None = None) -> Tensor:
    """The output itself, unless it is not plain or overlaps what is sent."""
    if is_plain(output) and (
        sent is None
        or output.data_ptr() + output.nbytes <= sent.data_ptr()
        or sent.data_ptr() + sent.nbytes <= output.data_ptr()
    ):
        return output
    return empty(output.shape, output)


def deliver(output: Tensor, landing: Tensor) -> None:
    if landing is not output:
        copy(output, landing)
