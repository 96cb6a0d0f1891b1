#include "interpose/shim/symbols.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <cstdio>
#include <cstring>

namespace collscope::shim {
namespace {

// Python loads MPI out of sight of other libraries. This brings it into view, for the interposer
// too.
void expose_library() {
  using Path = std::array<char, 4096>;
  Path found{};
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* result) {
        const char* file = std::strrchr(object->dlpi_name, '/');
        for (const char* stem :
             {"/libmpi.", "/libmpich.", "/libmpi_cray.", "/libmpi_gnu", "/libmpi_abi."}) {
          if (file == nullptr || std::strncmp(file, stem, std::strlen(stem)) != 0) continue;
          return std::snprintf(static_cast<Path*>(result)->data(), sizeof(Path), "%s",
                               object->dlpi_name);
        }
        return 0;
      },
      &found);
  if (found[0] != 0) dlopen(found.data(), RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
}

void* next_symbol(const char* prefix, const char* name) {
  std::array<char, 64> symbol{};
  std::snprintf(symbol.data(), symbol.size(), "%s%s", prefix, name);
  void* address = dlsym(RTLD_NEXT, symbol.data());
  // The application must not find our failure in its own next call of dlerror.
  if (address == nullptr) dlerror();
  return address;
}

const void* object_of(const void* address) {
  Dl_info info{};
  dladdr(address, &info);
  return info.dli_fbase;
}

}  // namespace

// Serial stand-ins for MPI have no PMPI_ names, and Open MPI 4 has persistent collectives as an
// extension.
void* library_function(const char* name) {
  if (next_symbol("PMPI_", "Comm_rank") == nullptr) expose_library();
  for (const char* prefix : {"PMPI_", "MPI_", "PMPIX_"}) {
    if (void* function = next_symbol(prefix, name)) return function;
  }
  return nullptr;
}

bool library_has(const char* name) {
  return next_symbol("PMPI_", name) != nullptr;
}

void* tool_function(const char* name) {
  const void* profiled = library_function(name);
  void* function = next_symbol("MPI_", name);
  if (function == nullptr) function = next_symbol("MPIX_", name);
  return function != nullptr && object_of(function) != object_of(profiled) ? function : nullptr;
}

}  // namespace collscope::shim
