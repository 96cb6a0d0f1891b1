// Python's pickles, as plain data. Nothing in one is ever run.
#pragma once

#include <string_view>

#include "support/json_file.hpp"

namespace collscope::traces {

/// Whether it starts as one of protocol 2 to 5 does.
bool is_pickle(std::string_view head);

/// Tuples become arrays, and keys that are numbers become strings. Members named `skipped_key` are
/// dropped. Throws InputError with the byte of the mistake, for every opcode that names, builds or
/// calls an object, and beyond 64 levels or `limit_bytes` of memory.
nlohmann::json parse_pickle(std::string_view bytes, std::string_view skipped_key = {},
                            std::int64_t limit_bytes = 512 << 20);

}  // namespace collscope::traces
