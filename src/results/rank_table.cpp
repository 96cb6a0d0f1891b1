#include "results/rank_table.hpp"

#include <unordered_map>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "support/units.hpp"

namespace collscope::results {
namespace {

constexpr std::size_t most_listed_ranks = 256;

// Stands for the values `first` to `first + values - 1`, each for `each` ranks in a row, and all of
// that `times` over.
struct ValueRun {
  std::int64_t first = 0;
  std::int64_t values = 1;
  std::int64_t each = 1;
  std::int64_t times = 1;
};

// Drops each run that `continues` the one before it, and adds one to that one's `count`.
template <class Continues>
std::vector<ValueRun> joined(const std::vector<ValueRun>& runs, std::int64_t ValueRun::*count,
                             Continues continues) {
  std::vector<ValueRun> fewer;
  for (const ValueRun& run : runs) {
    if (!fewer.empty() && continues(fewer.back(), run)) {
      ++(fewer.back().*count);
    } else {
      fewer.push_back(run);
    }
  }
  return fewer;
}

support::Json encode_column(const std::vector<support::Json>& of_ranks) {
  support::Json column{{"values", support::Json::array()}};
  std::unordered_map<support::Json, std::int64_t> positions;
  std::vector<ValueRun> runs;
  for (const support::Json& value : of_ranks) {
    const auto [entry, is_new] = positions.try_emplace(value, positions.size());
    if (is_new) column["values"].push_back(value);
    runs.push_back({entry->second});
  }
  runs = joined(runs, &ValueRun::each,
                [](const ValueRun& a, const ValueRun& b) { return a.first == b.first; });
  runs = joined(runs, &ValueRun::values, [](const ValueRun& a, const ValueRun& b) {
    return a.first + a.values == b.first && a.each == b.each;
  });
  runs = joined(runs, &ValueRun::times, [](const ValueRun& a, const ValueRun& b) {
    return a.first == b.first && a.values == b.values && a.each == b.each;
  });
  for (const auto& [first, values, each, times] : runs) {
    column["runs"].push_back({first, values, each, times});
  }
  return column;
}

// A switch path ends in its host, which has a column of its own.
support::Json without_host(support::Json path, const support::Json& host) {
  if (!path.is_string() || !host.is_string()) return path;
  auto& text = path.get_ref<std::string&>();
  const auto& name = host.get_ref<const std::string&>();
  if (text.ends_with("." + name)) text.erase(text.size() - name.size());
  return path;
}

support::Json encode_ranks(const support::Json& ranks) {
  std::map<std::string, std::vector<support::Json>> columns;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    const auto set = [&](const std::string& name, support::Json value) {
      columns.try_emplace(name, ranks.size()).first->second[rank] = std::move(value);
    };
    for (const auto& [name, value] : ranks[rank].items()) {
      if (value.is_object()) {
        for (const auto& [part, inner] : value.items())
          set(fmt::format("{}.{}", name, part), inner);
      } else if (name != "rank") {
        set(name, name == "switch_path" ? without_host(value, ranks[rank].at("host")) : value);
      }
    }
  }
  support::Json encoded;
  for (const auto& [name, of_ranks] : columns) encoded[name] = encode_column(of_ranks);
  return encoded;
}

std::vector<nlohmann::json> decode_column(const nlohmann::json& column, int ranks) {
  std::vector<nlohmann::json> of_ranks;
  for (const nlohmann::json& stored : column.at("runs")) {
    const auto part = [&](std::size_t i) {
      return support::require_within(stored.at(i), i == 0 ? 0 : 1, ranks);
    };
    const ValueRun run{part(0), part(1), part(2), part(3)};
    const std::int64_t length = run.values * run.each * run.times;
    if (length > ranks - std::ssize(of_ranks))
      throw InputError("it is damaged: it has too many ranks");
    for (std::int64_t i = 0; i < length; ++i) {
      of_ranks.push_back(column.at("values").at(run.first + i / run.each % run.values));
    }
  }
  return of_ranks;
}

}  // namespace

std::string metadata_text(support::Json launch, const support::Json& ranks) {
  if (ranks.size() <= most_listed_ranks) {
    launch["ranks"] = ranks;
    return support::to_text(launch, 2);
  }
  // Indented, the columns would take a line for each number.
  launch["rank_columns"] = nullptr;
  std::string text = support::to_text(launch, 2);
  text.erase(text.rfind("null"));
  return text + support::to_text(encode_ranks(ranks)) + "}\n";
}

std::vector<nlohmann::json> rank_property(const nlohmann::json& metadata, const std::string& name,
                                          int ranks) {
  std::vector<nlohmann::json> values;
  const auto columns = metadata.find("rank_columns");
  if (columns == metadata.end()) {
    for (const nlohmann::json& rank : metadata.at("ranks")) values.push_back(rank.at(name));
  } else {
    values = decode_column(columns->at(name), ranks);
  }
  if (std::ssize(values) != ranks) throw InputError("it is damaged: some ranks are missing");
  if (name != "switch_path" || columns == metadata.end()) return values;
  const std::vector<nlohmann::json> hosts = rank_property(metadata, "host", ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    auto* path = values[rank].get_ptr<std::string*>();
    if (path != nullptr && path->ends_with('.')) *path += hosts[rank].get<std::string>();
  }
  return values;
}

}  // namespace collscope::results
