#include "support/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <vector>

#include <collscope/error.hpp>
#include <fmt/format.h>

namespace collscope::support {

void* load_library(const std::string& file) {
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw InputError(fmt::format(
        "cannot load {}; it must be built with -shared -fPIC for this machine and MPI library",
        dlerror()));
  }
  return library;
}

void* find_symbol(const std::string& file, const std::string& symbol) {
  void* address = dlsym(load_library(file), symbol.c_str());
  if (address == nullptr) {
    throw InputError(fmt::format(
        "{} has no symbol \"{}\"; `nm -D` lists its symbols, and C++ functions need extern \"C\"",
        file, symbol));
  }
  return address;
}

void pin_loaded_libraries() {
  std::vector<std::string> names;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
        return 0;
      },
      &names);
  for (const std::string& name : names) dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
}

}  // namespace collscope::support
