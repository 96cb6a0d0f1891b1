"""The C library, as backends/torch/c_api.h declares it. Its calls release the GIL."""

import ctypes
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_int64, c_void_p
from functools import cache
from pathlib import Path

from collscope import program

DONE, AGREED, CALLS_DIFFER, RANK_FAILED, FAILED = range(5)
ONLY_AGREE, IN_BACKGROUND = 1, 2

Start = CFUNCTYPE(c_int64, c_int, c_int, c_int, c_void_p, c_int64)
Wait = CFUNCTYPE(c_int64, c_int64)


class GroupOptions(ctypes.Structure):
    _fields_ = (
        ("rank", c_int),
        ("size", c_int),
        ("members", POINTER(c_int)),
        ("job_size", c_int),
        ("whole_job", c_void_p),
        ("replaces_gloo", c_int),
        ("program", c_char_p),
        ("start", Start),
        ("wait", Wait),
    )


class CallKind(ctypes.Structure):
    _fields_ = tuple((name, c_char_p) for name in ("collective", "datatype", "op", "label"))


@cache
def load() -> ctypes.CDLL:
    found = program.find()
    path = Path(found or "bin/collscope").resolve().parents[1] / "lib/libcollscope-torch.so"
    if found is None or not path.exists():
        raise RuntimeError(
            "collscope: cannot find libcollscope-torch.so; install collscope's programs with "
            "`pip install .`, or name their bin/collscope in COLLSCOPE_PROGRAM"
        )
    library = ctypes.CDLL(str(path))
    call = (POINTER(CallKind), c_int64, c_int, c_void_p, c_void_p, POINTER(c_int64), c_int64, c_int)
    for name, result, arguments in (
        ("open", c_void_p, (POINTER(GroupOptions),)),
        ("is_recorded", c_int, (c_void_p,)),
        ("call", c_int, (c_void_p, *call)),
        ("end_call", None, (c_void_p,)),
        ("leave_out_call", None, (c_void_p,)),
        ("abort", None, (c_void_p,)),
        ("finish", c_int, (c_void_p, c_int64)),
        ("close", None, (c_void_p,)),
        ("error", c_char_p, ()),
    ):
        function = getattr(library, "collscope_" + name)
        function.restype, function.argtypes = result, arguments
    return library


def last_error() -> str:
    return str(load().collscope_error().decode(errors="replace"))
