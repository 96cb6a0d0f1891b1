// Text files as people and other programs save them.
#pragma once

#include "support/files.hpp"

namespace collscope {

/// UTF-8 without a byte-order mark, from that or from UTF-16.
std::string to_utf8(std::string bytes);
/// Likewise, with `\n` for every kind of line end.
std::string to_plain_text(std::string bytes);

/// The bytes of a file of at most `limit_mib`. Throws InputError, which names it.
std::string read_users_file(const fs::path& file, std::size_t limit_mib);
inline std::string read_text_file(const fs::path& file, std::size_t limit_mib = 256) {
  return to_plain_text(read_users_file(file, limit_mib));
}

/// Throws InputError, which names the flag, if `file` is one of the inputs, a directory, or in a
/// directory that does not exist. An empty one passes.
void require_output_file(const char* flag, const fs::path& file,
                         std::initializer_list<fs::path> inputs);

}  // namespace collscope
