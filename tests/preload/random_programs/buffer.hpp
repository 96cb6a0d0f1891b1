// A buffer of blocks of elements, described by one of the many datatypes that MPI allows for it.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include <mpi.h>

#include "dice.hpp"

class Buffer {
 public:
  /// It starts with random bytes, also in its gaps and in guards on both sides. `is_plain` keeps to
  /// the element's own type, as predefined operators need.
  Buffer(Dice& dice, MPI_Datatype element, int elements, int blocks, bool is_plain)
      : type_(element), count_(elements) {
    MPI_Type_size(element, &element_bytes_);
    const Layout layout = is_plain || dice.one_in(2) ? plain : Layout(dice.below(layouts));
    const int spread = layout == resized || layout == strided ? 3 : 1;
    words_.resize((std::size_t{1} * elements * blocks * element_bytes_ * spread + 7) / 8 +
                  2 * guard_words);
    std::uint64_t word = dice.next();
    for (std::uint64_t& it : words_) it = word = word * 6364136223846793005ULL + 1;
    data_ = &words_[guard_words];
    describe(layout, element, elements);
    is_derived_ = type_ != element;
    if (is_derived_) MPI_Type_commit(&type_);
  }
  ~Buffer() {
    if (is_derived_) MPI_Type_free(&type_);
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  void* data() const { return data_; }
  MPI_Datatype type() const { return type_; }
  /// Of one block.
  int count() const { return count_; }

  /// Of all the memory, guards and gaps included.
  std::uint64_t digest() const {
    std::uint64_t hash = 0;
    for (const std::uint64_t word : words_) hash = (hash ^ hash >> 29U) * 0x9e3779b97f4a7c15 + word;
    return hash;
  }

 private:
  enum Layout {
    plain,
    whole,
    pairs,
    resized,
    strided,
    reversed,
    bottom,
    duplicate,
    large,
    layouts
  };
  static constexpr std::size_t guard_words = 16;

  void describe(Layout layout, MPI_Datatype element, int elements) {
    if (layout == plain) return;
    if (layout == duplicate) {
      MPI_Type_dup(element, &type_);
    } else if (layout == resized) {
      MPI_Type_create_resized(element, 0, 3 * element_bytes_, &type_);
    } else if (layout == pairs && elements % 2 == 0) {
      MPI_Type_contiguous(2, element, &type_);
      count_ /= 2;
    } else {
      describe_whole_block(layout, element, std::max(elements, 1));
      // The libraries themselves hang if only some ranks give an empty block a count of 0.
      count_ = std::min(elements, 1);
    }
  }

  void describe_whole_block(Layout layout, MPI_Datatype element, int elements) {
    if (layout == strided) {
      MPI_Type_vector(elements, 1, 3, element, &type_);
    } else if (layout == reversed) {
      // It has no gaps, but its second half comes first.
      const std::array lengths{elements - elements / 2, elements / 2};
      const std::array starts{elements / 2, 0};
      MPI_Type_indexed(2, lengths.data(), starts.data(), element, &type_);
    } else if (layout == bottom) {
      MPI_Aint address = 0;
      MPI_Get_address(data_, &address);
      MPI_Type_create_hindexed(1, &elements, &address, element, &type_);
      data_ = MPI_BOTTOM;
#if MPI_VERSION >= 4
    } else if (layout == large) {
      MPI_Type_contiguous_c(elements, element, &type_);
#endif
    } else {
      MPI_Type_contiguous(elements, element, &type_);
    }
  }

  std::vector<std::uint64_t> words_;
  void* data_;
  MPI_Datatype type_;
  int count_;
  int element_bytes_ = 0;
  bool is_derived_;
};
