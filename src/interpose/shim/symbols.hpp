// Finding the application's MPI library, and the tools that wrap it.
#pragma once

namespace collscope::shim {

/// The library's function, by its name without `MPI_`. Null if it has none.
void* library_function(const char* name);
/// Whether it has the function under its standard name. It follows a call of the above.
bool library_has(const char* name);
/// A profiling tool's wrapper of that function, if the tool was loaded after us. Null otherwise.
void* tool_function(const char* name);

}  // namespace collscope::shim
