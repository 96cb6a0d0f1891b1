// The bridge from a Datatype to its C++ type.
#pragma once

#include <cstdint>

#include <collscope/collective.hpp>

#include "model/float8.hpp"
#include "model/half.hpp"

namespace collscope {

/// Calls `visit` with a zero of the datatype's C++ type.
template <class Visitor>
auto with_element_type(Datatype datatype, Visitor visit) {
  switch (fixed_width(datatype)) {
    case Datatype::int8:
      return visit(std::int8_t{});
    case Datatype::int16:
      return visit(std::int16_t{});
    case Datatype::int32:
      return visit(std::int32_t{});
    case Datatype::int64:
      return visit(std::int64_t{});
    case Datatype::uint8:
      return visit(std::uint8_t{});
    case Datatype::uint16:
      return visit(std::uint16_t{});
    case Datatype::uint32:
      return visit(std::uint32_t{});
    case Datatype::uint64:
      return visit(std::uint64_t{});
    case Datatype::float32:
      return visit(float{});
    case Datatype::float16:
      return visit(Float16{});
    case Datatype::bfloat16:
      return visit(BFloat16{});
    case Datatype::float8_e4m3:
      return visit(Float8E4M3{});
    case Datatype::float8_e5m2:
      return visit(Float8E5M2{});
    default:
      return visit(double{});
  }
}

}  // namespace collscope
