# The half of the PyTorch back end that is not Python. It links neither PyTorch nor Gloo.
collscope_module(torch_backend STATIC . USES shm rules recording)
collscope_guest_library(collscope-torch "collscope_*")
target_link_libraries(collscope-torch PRIVATE torch_backend)
target_link_options(collscope-torch PRIVATE LINKER:--undefined=collscope_open)
