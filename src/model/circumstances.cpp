#include <collscope/circumstances.hpp>
#include <collscope/error.hpp>
#include <fmt/format.h>

#include "model/algorithm_name.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

constexpr std::array mode_names{"blocking", "nonblocking", "persistent"};
constexpr std::array background_names{"none", "quiet", "alltoall", "incast", "bursts"};
constexpr Count usual_background_bytes = 256 << 10;

}  // namespace

std::string_view name_of(Mode mode) {
  return mode_names.at(static_cast<std::size_t>(mode));
}

std::string mpi_function_name(Collective collective, Mode mode) {
  std::string name = (mode == Mode::nonblocking ? "i" : "") + std::string(name_of(collective));
  name[0] = static_cast<char>(std::toupper(name[0]));
  return mode == Mode::persistent ? name + "_init" : name;
}

Mode parse_mode(std::string_view text) {
  std::string word(text);
  std::erase_if(word, [](char c) { return c == '-' || c == '_' || c == ' '; });
  return static_cast<Mode>(support::parse_choice(word, {mode_names.begin(), mode_names.end()}));
}

Background parse_background(std::string_view text) {
  const AlgorithmName name = parse_algorithm_name(text);
  Background it{static_cast<Background::Pattern>(support::parse_choice(
                    name.base, {background_names.begin(), background_names.end()})),
                0, 0, usual_background_bytes};
  for (const auto& [key, value] : name.parameters) {
    const std::size_t which = support::parse_choice(key, {"ranks", "nodes", "size"});
    const Count number =
        which == 2 ? support::parse_size_bytes(value) : support::parse_integer(value);
    support::require_within(number, 1, which == 2 ? 1 << 30 : 1 << 16);
    if (which == 2) it.bytes = number;
    if (which < 2) (which == 0 ? it.ranks_per_node : it.nodes) = static_cast<int>(number);
  }
  if (it.ranks_per_node > 0 && it.nodes > 0)
    throw InputError("give either ranks, for each node, or whole nodes");
  return it.is_busy() ? it : it.pattern == Background::Pattern::quiet ? it.quiet() : Background{};
}

std::string to_string(const Background& background) {
  std::string text = background_names.at(static_cast<std::size_t>(background.pattern));
  if (background.ranks_per_node > 0) text += fmt::format(":ranks={}", background.ranks_per_node);
  if (background.nodes > 0) text += fmt::format(":nodes={}", background.nodes);
  if (background.is_busy() && background.bytes != usual_background_bytes)
    text += ":size=" + support::format_size(background.bytes);
  std::erase(text, ' ');
  return text;
}

}  // namespace collscope
