"""Starts ranks as torchrun would, but by forking, which imports PyTorch only once.

forking.py HOSTS PROGRAM ARGUMENT...    where HOSTS has a letter for each rank's host, as in aabb
"""

import os
import runpy
import socket
import sys
import traceback

import torch.distributed as dist


def fork_ranks(hosts, rank_main):
    """Returns their exit codes. This process serves the store, as torchrun's agent does."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    children = []
    gate, opener = os.pipe()
    for rank, host in enumerate(hosts):
        if child := os.fork():
            children.append(child)
            continue
        os.read(gate, 1)
        os.unshare(os.CLONE_NEWUTS)
        socket.sethostname(host)
        os.environ.update(RANK=str(rank), WORLD_SIZE=str(len(hosts)), MASTER_PORT=str(port))
        os.environ.update(MASTER_ADDR="127.0.0.1", TORCHELASTIC_USE_AGENT_STORE="True")
        exit_code = 0
        try:
            rank_main(rank)
        except BaseException:
            traceback.print_exc()
            exit_code = 1
        sys.stdout.flush()
        os._exit(exit_code)
    store = dist.TCPStore("127.0.0.1", port, is_master=True, wait_for_workers=False)
    # A rank that found no store would pause for a random time.
    os.write(opener, bytes(len(hosts)))
    exit_codes = [os.waitstatus_to_exitcode(os.waitpid(it, 0)[1]) for it in children]
    del store
    return exit_codes


if __name__ == "__main__":
    _, layout, *sys.argv = sys.argv
    sys.exit(
        any(fork_ranks(layout, lambda _rank: runpy.run_path(sys.argv[0], run_name="__main__")))
    )
