// Looks up a value that only one module knows for each collective, such as its MPI function.
#pragma once

#include <initializer_list>
#include <stdexcept>
#include <string>
#include <utility>

#include <collscope/collective.hpp>

namespace collscope {

/// Does not allocate. Throws std::out_of_range if the collective has no entry.
template <class Value>
Value look_up(Collective collective, std::initializer_list<std::pair<Collective, Value>> entries) {
  for (const auto& [key, value] : entries) {
    if (key == collective) return value;
  }
  throw std::out_of_range("no entry for " + std::string(name_of(collective)));
}

}  // namespace collscope
