"""A program that knows only Gloo, and destroys its groups only if it gets an argument."""

import sys

import torch
import torch.distributed as dist

dist.init_process_group("gloo")
assert dist.get_backend() == "gloo"
twin = dist.new_group()
for _ in range(100):
    dist.all_reduce(data := torch.ones(1024), group=twin)
    assert data.tolist() == [dist.get_world_size()] * 1024
if sys.argv[1:]:
    dist.destroy_process_group()
