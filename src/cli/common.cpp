#include <iostream>

#include <collscope/error.hpp>
#include <spdlog/spdlog.h>

#include "cli/commands.hpp"
#include "results/overview.hpp"
#include "support/text.hpp"

namespace collscope {

std::vector<Collective> AlgorithmFilter::chosen_collectives() const {
  std::vector<Collective> chosen;
  if (collectives.empty()) {
    chosen.assign(all_collectives.begin(), all_collectives.end());
    chosen.insert(chosen.end(), one_sided_operations.begin(), one_sided_operations.end());
    return chosen;
  }
  for (const std::string& name : split(collectives, ',')) chosen.push_back(parse_collective(name));
  return chosen;
}

void print(const std::string& text) {
  if (!(std::cout << text << std::flush)) {
    throw MachineError("cannot write to standard output; check the free space where it leads");
  }
}

void print_summary(const Summary& summary, Display display) {
  for (const std::string& warning : summary.warnings) spdlog::warn("{}", warning);
  print(render(summary, display));
}

}  // namespace collscope
