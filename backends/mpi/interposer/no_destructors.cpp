// No static object of the interposer is ever destroyed.
//
// An application may call collectives from exit handlers and static destructors, which run after
// ours if they were registered before the interposer was loaded. The linker sends the registration
// of every static destructor here (--wrap=__cxa_atexit), those of the algorithms' registry
// included.

// NOLINTNEXTLINE(readability-identifier-naming): the linker's name
extern "C" int __wrap___cxa_atexit(void (* /*destroy*/)(void*), void* /*object*/,
                                   void* /*library*/) {
  return 0;
}
