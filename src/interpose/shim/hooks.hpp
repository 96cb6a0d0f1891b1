// What the preload library's two halves share. The shim knows no MPI types, and so fits any
// library; an interposer is compiled for one.
#pragma once

namespace collscope::shim {

struct Hooks {
  /// Where calls of a function go now, by its name without `MPI_`. Null if the library lacks it.
  void* (*target)(const char* name);
  void (*route)(const char* name, void* function);
};

/// An interposer exports one under this name, and it is called as the application starts MPI. False
/// if the interposer was compiled for another kind of library, and has done nothing.
using Attach = bool (*)(const Hooks& hooks);
inline constexpr const char* attach_symbol = "collscope_attach";

inline constexpr const char* shim_file = "libcollscope-preload.so";

/// What `collscope exec` and `record` tell the interposer.
inline constexpr const char* tuning_variable = "COLLSCOPE_TUNING";
inline constexpr const char* record_variable = "COLLSCOPE_RECORD";
inline constexpr const char* most_calls_variable = "COLLSCOPE_MOST_CALLS";
inline constexpr const char* report_variable = "COLLSCOPE_REPORT";
inline constexpr const char* any_bits_variable = "COLLSCOPE_ANY_BITS";
inline constexpr const char* host_buffers_variable = "COLLSCOPE_HOST_BUFFERS";
/// A promise that the ranks of all nodes have the library and these variables.
inline constexpr const char* everywhere_variable = "COLLSCOPE_EVERYWHERE";
/// Seconds that a rank waits for the others to show that they have the library too.
inline constexpr const char* start_timeout_variable = "COLLSCOPE_START_TIMEOUT";

/// Lets AddressSanitizer start although its runtime is not the first library.
inline constexpr const char* asan_option = "verify_asan_link_order=0";

}  // namespace collscope::shim
