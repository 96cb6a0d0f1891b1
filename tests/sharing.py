"""Variables that make the tests' launches cheap, and let several tests share the machine.

None of them changes how a message travels. Tests that are about the user's environment have the
marker `stock`, which removes them.
"""

import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from programs import BUILD, library

_HOME = TemporaryDirectory(prefix="mpi-")
# These drive network cards or serve MPI-IO. Merely loading the PSM libraries takes 0.2 s.
_UNUSED = re.compile(r"mca_(\w+_(psm2?|ofi|openib)|(io|fcoll|fbtl|fs|sharedfp)_\w+)\.so")


def _fewer_components():
    """The tool interface loads every component on Open MPI's path, even those that are excluded."""
    cache = (BUILD / "CMakeCache.txt").read_text()
    # A build for other libraries than the system's must not get the system's components.
    if not re.search(r"(?m)^COLLSCOPE_MPI:STRING=$", cache):
        return {}
    found = re.search(r"(?m)^MPI_mpi_LIBRARY:FILEPATH=(.*)/", cache)
    components = list(Path(found[1]).glob("openmpi*/mca_*.so")) if found else []
    if not any("psm" in path.name for path in components):
        return {}
    directory = Path(_HOME.name, "components")
    directory.mkdir()
    for path in components:
        if not _UNUSED.fullmatch(path.name):
            (directory / path.name).symlink_to(path)
    return {"OMPI_MCA_mca_base_component_path": str(directory)}


VARIABLES = {
    "LD_PRELOAD": str(library("idle_waits")),
    # Every launcher and rank would otherwise load OpenCL and X11, and read each PCI device.
    "HWLOC_PLUGINS_PATH": "/nonexistent",
    "HWLOC_COMPONENTS": "-linuxio",
    # The threads that NumPy starts spin for a while.
    "OPENBLAS_NUM_THREADS": "1",
    **_fewer_components(),
}


def current_core():
    """The scheduler has put this process there, so it is as free as any."""
    return int(Path("/proc/self/stat").read_text().rpartition(")")[2].split()[36])


def start():
    # Open MPI's launchers race to make and remove a session directory that they share.
    os.environ.update(VARIABLES, OMPI_MCA_orte_tmpdir_base=_HOME.name)
