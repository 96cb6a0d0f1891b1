// An MSCCL program, as its XML has it (Cowan et al., "MSCCLang", ASPLOS 2023).
//
// Each rank runs thread blocks at the same time. A block's steps run in order, and may wait for a
// step of another block. Sends are buffered, and each sender, receiver and channel is one queue.
#pragma once

#include <array>
#include <string>
#include <vector>

#include <collscope/schedule.hpp>

namespace collscope::exchange {

struct MscclStep {
  /// In the order of `msccl_step_names`.
  enum class Type : std::uint8_t { s, r, rcs, rrc, rrs, rrcs, cpy, re, nop };

  Type type = Type::nop;
  /// In chunks.
  Address source{};
  Address target{};
  Count count = 0;
  /// -1 where it waits for none.
  int awaited_block = -1;
  int awaited_step = -1;
  bool is_awaited = false;

  bool sends() const {
    return type == Type::s || type == Type::rcs || type == Type::rrs || type == Type::rrcs;
  }
  bool receives() const { return type >= Type::r && type <= Type::rrcs; }
  bool reads_source() const { return type != Type::r && type != Type::rcs && type != Type::nop; }
  bool writes_target() const { return type != Type::s && type != Type::rrs && type != Type::nop; }
};
inline constexpr std::array msccl_step_names{"s",    "r",   "rcs", "rrc", "rrs",
                                             "rrcs", "cpy", "re",  "nop"};
/// In the order of Buffer.
inline constexpr std::array msccl_buffer_names{"i", "o", "s"};

struct ThreadBlock {
  /// Ranks; -1 for none.
  int send_peer = -1;
  int receive_peer = -1;
  int channel = 0;
  std::vector<MscclStep> steps{};
};

struct MscclRank {
  Count scratch_chunks = 0;
  std::vector<ThreadBlock> blocks{};
};

struct MscclProgram {
  std::string name;
  Collective collective = Collective::allreduce;
  /// In the larger of input and output.
  Count chunks = 0;
  bool is_in_place = false;
  std::vector<MscclRank> ranks{};

  int size() const { return static_cast<int>(ranks.size()); }
  Count chunks_in(Buffer buffer, int rank) const {
    using enum Collective;
    if (buffer == Buffer::scratch) return ranks[rank].scratch_chunks;
    const bool is_block = buffer == Buffer::input
                              ? collective == allgather || collective == gather
                              : collective == reduce_scatter || collective == scatter;
    return is_block ? chunks / size() : chunks;
  }
  /// Where a range really lies. In place, input and output are parts of one `output`.
  Range resolve(Range range, int rank) const {
    if (!is_in_place || range.buffer == Buffer::scratch) return range;
    const Count own = chunks_in(range.buffer, rank);
    return {Buffer::output, range.offset + (own < chunks ? rank * own : 0), range.count};
  }
};

enum class MscclDialect { msccl, rccl };
inline constexpr std::array msccl_dialect_names{"msccl", "rccl"};

/// Takes both dialects. Throws InputError with the line, after `source`.
MscclProgram parse_msccl(const std::string& text, const std::string& source);
std::string to_xml(const MscclProgram& program, MscclDialect dialect);

}  // namespace collscope::exchange
