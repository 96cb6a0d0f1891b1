// The lines that NCCL and RCCL print with NCCL_DEBUG=INFO and NCCL_DEBUG_SUBSYS=COLL,INIT:
//
//   host:812:812 [0] NCCL INFO AllGather: opCount 1f sendbuff 0x.. recvbuff 0x.. count 1024
//       datatype 9 op 0 root 0 comm 0x55 [nranks=8] stream 0x..
//   host:812:840 [0] NCCL INFO ncclCommInitRank comm 0x55 rank 0 nranks 8 cudaDev 0 ...
//
// They are found by their own words, so anything may stand before, between and after them.
#pragma once

#include <string_view>
#include <vector>

#include <collscope/collective.hpp>

#include "formats/parsing/nccl_origin.hpp"

namespace collscope::traces {

struct NcclCallLine {
  NcclOrigin origin{};
  std::string_view operation{};
  std::string_view comm{};
  Count count = 0;
  int datatype = 0;
  int op = 0;
  int root = 0;
  /// 0 in old releases.
  int ranks = 0;
  bool in_place = false;
};

struct NcclInitLine {
  NcclOrigin origin{};
  std::string_view comm{};
  int ranks = 0;
  int device = -1;
};

struct NcclLine {
  /// Only those that are whole.
  std::vector<NcclCallLine> calls{};
  std::vector<NcclInitLine> inits{};
};

/// The views point into the line.
NcclLine parse_nccl_line(std::string_view line);

/// How many calls the line seems to hold a part of. This is looser than the parser.
Count nccl_calls_seen(std::string_view line);

}  // namespace collscope::traces
