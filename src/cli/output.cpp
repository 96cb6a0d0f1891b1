#include "cli/output.hpp"

#include <iostream>

#include "cli/commands.hpp"

namespace collscope {

void Output::require_replaceable() const {
  if (file.empty() || !would_lose_data(file, is_own)) return;
  throw InputError(
      fmt::format("{} exists, and is never overwritten unless collscope can tell that this command "
                  "wrote it; remove it, or give {} a new file",
                  file.string(), flag));
}

void Output::write(const std::function<void(std::ostream&)>& content) const {
  if (file.empty()) {
    content(std::cout);
    return print("");
  }
  require_replaceable();
  write_stream(file, content);
}

}  // namespace collscope
