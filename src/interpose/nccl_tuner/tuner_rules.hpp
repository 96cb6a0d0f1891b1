// Reads nccl.conf, which formats/rules/nccl_files.cpp writes.
#pragma once

#include <istream>
#include <optional>
#include <vector>

namespace collscope::nccl_tuner {

/// In NCCL's own numbering.
struct TunerRule {
  int collective = 0;
  std::size_t from_bytes = 0;
  std::size_t to_bytes = 0;
  /// These two lie beyond the names for any.
  int algorithm = 0;
  int protocol = 0;
  /// 0 leaves the number to NCCL.
  int channels = 0;
};
using TunerRules = std::vector<TunerRule>;

/// Those for one communicator; nothing unless the whole file is sound.
std::optional<TunerRules> read_tuner_rules(std::istream& file, std::size_t ranks,
                                           std::size_t nodes);

}  // namespace collscope::nccl_tuner
