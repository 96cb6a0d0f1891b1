#include "mpi/conformance/typed_buffer.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace collscope::conformance {
namespace {

static_assert(std::endian::native == std::endian::little, "an element is the low bytes of a value");

constexpr Count margin_bytes = 64;
constexpr unsigned char untouched_byte = 0xa5;

// A copy of a fixed size compiles to one move.
void copy_element(void* to, const void* from, int bytes) {
  if (bytes == 1) std::memcpy(to, from, 1);
  if (bytes == 4) std::memcpy(to, from, 4);
  if (bytes == 8) std::memcpy(to, from, 8);
}

}  // namespace

TypedBuffer::TypedBuffer(MPI_Datatype basic, Form form, int count, Count blocks)
    : type_(basic),
      // Libraries skip a call whose count is 0, and so hang if another rank has one empty element.
      form_(form == Form::one_element && count == 0 ? Form::basic : form),
      count_(form_ == Form::one_element ? 1 : count),
      blocks_(blocks),
      elements_(count * blocks) {
  MPI_Type_size(basic, &element_bytes_);
  bytes_.assign(offset_of(elements_) + margin_bytes, untouched_byte);
  if (form_ == Form::one_element) MPI_Type_contiguous(count, basic, &type_);
  if (form_ == Form::gaps) {
    const int second = 1;
    MPI_Datatype shifted = MPI_DATATYPE_NULL;
    MPI_Type_create_indexed_block(1, 1, &second, basic, &shifted);
    MPI_Type_create_resized(shifted, 0, MPI_Aint{2} * element_bytes_, &type_);
    MPI_Type_free(&shifted);
  }
  if (form_ != Form::basic) MPI_Type_commit(&type_);
}

TypedBuffer::~TypedBuffer() {
  if (form_ != Form::basic) MPI_Type_free(&type_);
}

void* TypedBuffer::data() {
  return blocks_ == 0 ? nullptr : bytes_.data() + margin_bytes;
}

Count TypedBuffer::offset_of(Count index) const {
  return margin_bytes + (form_ == Form::gaps ? 2 * index + 1 : index) * element_bytes_;
}

void TypedBuffer::fill(const Values& values) {
  for (Count i = 0; i < elements_; ++i) {
    const std::uint64_t value = values(i);
    copy_element(&bytes_[offset_of(i)], &value, element_bytes_);
  }
}

bool TypedBuffer::holds(const Values& values, Count first, Count end) const {
  const auto is_untouched = [&](Count from, Count to) {
    return std::all_of(bytes_.begin() + from, bytes_.begin() + to,
                       [](unsigned char it) { return it == untouched_byte; });
  };
  const Count gap_bytes = form_ == Form::gaps ? element_bytes_ : 0;
  for (Count i = first; i < std::min(end, elements_); ++i) {
    const std::uint64_t expected = values(i);
    std::uint64_t found = expected;
    const Count offset = offset_of(i);
    copy_element(&found, &bytes_[offset], element_bytes_);
    if (found != expected || (gap_bytes > 0 && !is_untouched(offset - gap_bytes, offset)))
      return false;
  }
  return is_untouched(0, margin_bytes) &&
         is_untouched(offset_of(elements_) - gap_bytes, std::ssize(bytes_));
}

}  // namespace collscope::conformance
