"""Steps of real training and decoding on a process group, for the tests and the benchmarks.

Each function returns a step, which gives the loss or the tokens.
"""

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module


def _encoder(width, layers):
    torch.manual_seed(0)
    return nn.Sequential(
        *(
            nn.TransformerEncoderLayer(width, 8, 4 * width, 0.0, batch_first=True)
            for _ in range(layers)
        )
    )


def _training(model, width, seed):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
    tokens, target = torch.randn(2, 1, 32, width, generator=torch.Generator().manual_seed(seed))

    def step():
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(model(tokens), target)
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


def ddp(group, width=512, layers=4):
    model = nn.parallel.DistributedDataParallel(_encoder(width, layers), process_group=group)
    return _training(model, width, group.rank())


def fsdp2(group, width=512, layers=4):
    model, mesh = _encoder(width, layers), DeviceMesh.from_group(group, "cpu")
    for module in [*model, model]:
        fully_shard(module, mesh=mesh)
    return _training(model, width, group.rank())


def dtensor(group, width=512):
    """PyTorch's own tensor parallelism, whose calls come from C++."""
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))
    plan = {"0": ColwiseParallel(), "2": RowwiseParallel()}
    return _training(parallelize_module(model, DeviceMesh.from_group(group, "cpu"), plan), width, 0)


def _shard_gpt2_block(block, group, add_up):
    """As in Megatron-LM: split by columns, then by rows, with one allreduce after each pair."""
    rank, ranks = group.rank(), group.size()

    def by_columns(layer, fused):
        for name in ("weight", "bias"):
            parts = getattr(layer, name).unflatten(-1, (fused, ranks, -1))
            setattr(layer, name, nn.Parameter(parts[..., rank, :].flatten(-2).contiguous()))
        layer.nf //= ranks

    def by_rows(layer):
        layer.weight = nn.Parameter(layer.weight.chunk(ranks)[rank].clone())
        layer.bias = nn.Parameter(layer.bias * (rank == 0))
        layer.register_forward_hook(lambda _layer, _input, output: add_up(output))

    by_columns(block.attn.c_attn, 3)
    block.attn.split_size //= ranks
    block.attn.num_heads //= ranks
    by_rows(block.attn.c_proj)
    by_columns(block.mlp.c_fc, 1)
    by_rows(block.mlp.c_proj)


def decoding(group, tokens=24):
    """Its step takes the group, since copies of the model differ in speed with their memory."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    name = "distilbert/distilgpt2"
    prompt = AutoTokenizer.from_pretrained(name)("The fastest way to add up", return_tensors="pt")
    model = AutoModelForCausalLM.from_pretrained(name).eval()
    with torch.no_grad():
        for block in model.transformer.h:
            _shard_gpt2_block(block, group, lambda it: dist.all_reduce(it, group=group))

    @torch.inference_mode()
    def step(on):
        nonlocal group
        group = on
        given, cache, chosen = prompt.input_ids, None, []
        for _ in range(tokens):
            output = model(given, past_key_values=cache, use_cache=True)
            given, cache = output.logits[:, -1:].argmax(-1), output.past_key_values
            chosen.append(given.item())
        return chosen

    return step
