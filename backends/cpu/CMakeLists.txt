collscope_module(cpu STATIC . USES collscope_library)
