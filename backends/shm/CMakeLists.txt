collscope_module(shm STATIC . USES backend)
collscope_backend(shm USES shm)
