#include "mpi/interposer/staging.hpp"

#include <cstdlib>
#include <new>

#include "shm/waiter.hpp"

namespace collscope::interposer {

/// The head of an allocation.
struct alignas(shm::cache_line_bytes) StagedBuffers::Memory {
  Count bytes;
};

void StagedBuffers::KeepForNextCall::operator()(Memory* memory) const {
  constexpr Count most_kept_bytes = 64 << 20;
  std::free(memory->bytes > most_kept_bytes ? memory : spare.exchange(memory));
}

void StagedBuffers::stage(Count input_bytes, Count output_bytes, Count scratch_bytes) {
  const auto lines = [](Count bytes) {
    return (bytes + shm::cache_line_bytes - 1) / shm::cache_line_bytes * shm::cache_line_bytes;
  };
  const Count needed = lines(input_bytes) + lines(output_bytes) + lines(scratch_bytes);
  Memory* memory = spare.exchange(nullptr);
  if (memory == nullptr || memory->bytes < needed) {
    std::free(memory);
    memory = static_cast<Memory*>(std::aligned_alloc(alignof(Memory), sizeof(Memory) + needed));
    if (memory == nullptr) throw std::bad_alloc();
    memory->bytes = needed;
  }
  memory_.reset(memory);
  auto* input = reinterpret_cast<std::byte*>(memory + 1);
  std::byte* output = input + lines(input_bytes);
  buffers_.scratch = output + lines(output_bytes);
  if (input_bytes > 0) {
    ends_.input.pack(input, self_);
    buffers_.input = input;
  }
  if (output_bytes == 0) return;
  buffers_.output = output;
  has_staged_output_ = ends_.output.bytes() > 0;
  if (ends_.is_in_place) ends_.output.pack(output, self_);
}

}  // namespace collscope::interposer
