"""Rank 0 prints the losses of three steps of each kind of parallelism, on each back end."""

import json

import models
import torch.distributed as dist

import collscope.torch  # noqa: F401

dist.init_process_group("collscope")
groups = {"collscope": dist.group.WORLD, "gloo": dist.new_group(backend="gloo")}
losses = {}
for kind in (models.ddp, models.fsdp2, models.dtensor):
    steps = {name: kind(group, width=64) for name, group in groups.items()}
    losses[kind.__name__] = {name: [step() for _ in range(3)] for name, step in steps.items()}
if dist.get_rank() == 0:
    print(json.dumps(losses))
dist.destroy_process_group()
