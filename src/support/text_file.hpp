// Text files as people and other programs save them.
#pragma once

#include "support/files.hpp"

namespace collscope::support {

/// Returns UTF-8 without a byte-order mark, from UTF-8, UTF-16 or UTF-32.
std::string to_utf8(std::string bytes);
/// Does what `to_utf8` does, and turns every kind of line end into `\n`.
std::string to_plain_text(std::string bytes);
/// The mark that lets `to_utf8` decode a later block of a file that starts with `head`. It is empty
/// for UTF-8.
std::string_view byte_order_mark_for(std::string_view head);

/// Throws the InputError that says why a file which the user named cannot be opened.
[[noreturn]] void refuse_unreadable(const fs::path& file);
/// The bytes of a file of at most `limit_mib`. Throws InputError, which names it.
std::string read_users_file(const fs::path& file, std::size_t limit_mib);
inline std::string read_text_file(const fs::path& file, std::size_t limit_mib = 256) {
  return to_plain_text(read_users_file(file, limit_mib));
}

/// Throws InputError, which names the flag, if `file` is one of the inputs, a directory, or in a
/// directory that does not exist. An empty one passes.
void require_output_file(const char* flag, const fs::path& file,
                         std::initializer_list<fs::path> inputs);

}  // namespace collscope::support
