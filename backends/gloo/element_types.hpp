// Gloo's calls are templates over an element type, of which they use only the width.
#pragma once

#include <collscope/implementation.hpp>

namespace collscope::gloo_runtime {

template <template <class> class Kind, class... Arguments>
std::unique_ptr<Prepared> make_for_width(Datatype datatype, const Arguments&... arguments) {
  switch (size_bytes(datatype)) {
    case 1:
      return std::make_unique<Kind<std::uint8_t>>(arguments...);
    case 2:
      return std::make_unique<Kind<std::uint16_t>>(arguments...);
    case 4:
      return std::make_unique<Kind<std::uint32_t>>(arguments...);
    default:
      return std::make_unique<Kind<std::uint64_t>>(arguments...);
  }
}

}  // namespace collscope::gloo_runtime
