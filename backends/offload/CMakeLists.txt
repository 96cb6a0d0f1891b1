collscope_module(offload STATIC . USES cpu)
