#include "formats/exchange/algorithm_files.hpp"

#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "formats/exchange/msccl_import.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"

namespace collscope::exchange {

bool is_msccl_file(std::string_view file) {
  return support::to_lower(file).ends_with(".xml");
}

void load_algorithm_file(const std::string& file) {
  if (is_msccl_file(file)) {
    load_msccl(file);
  } else if (!file.empty()) {
    load_algorithms(file);
  }
}

const RegisteredAlgorithm& load_msccl(const std::string& file) {
  for (const RegisteredAlgorithm* entry : registered_algorithms()) {
    if (entry->file == file) return *entry;
  }
  MscclProgram program = parse_msccl(support::read_text_file(file, 256), file);
  // The compiler gives one name to a program at every rank count.
  program.name = fs::path(file).stem();
  std::ranges::replace_if(
      program.name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; },
      '_');
  try {
    RegisteredAlgorithm entry = import_msccl(program);
    entry.file = file;
    return register_program(std::move(entry));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", file, error.what()));
  }
}

ChosenAlgorithm choose_algorithm(const Case& which) {
  load_algorithm_file(which.file);
  return collscope::choose_algorithm(which.call.collective, which.algorithm);
}

}  // namespace collscope::exchange
