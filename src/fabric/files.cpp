#include "fabric/files.hpp"

#include <algorithm>
#include <cmath>
#include <ctime>

#include <fmt/compile.h>
#include <fmt/ranges.h>

#include "support/output_file.hpp"

namespace collscope::fabric {
namespace {

constexpr const char* answer_file = "answer.json";

std::string csv_cell(const std::string& text) {
  const std::string line = results::csv_line({text});
  return line.substr(0, line.size() - 1);
}

// 4096 nodes have 17 million rows, which a table of cells would not hold.
void write_pairs(const Sweep& sweep, const fs::path& path) {
  std::vector<std::string> names(sweep.tree().nodes());
  for (int node = 0; node < std::ssize(names); ++node)
    names[node] = csv_cell(sweep.tree().name_of({0, node}));
  support::DraftFile file(path);
  file.write("from,to,latency_us,bandwidth_gbs\n");
  fmt::memory_buffer lines;
  for (const FabricRound& own : sweep.readings()) {
    lines.clear();
    for (const PairReading& it : own) {
      fmt::format_to(fmt::appender(lines), FMT_COMPILE("{},{},{},{}\n"), names[it.from],
                     names[it.to], it.latency_us, it.bandwidth_gbs);
    }
    file.write({lines.data(), lines.size()});
  }
  file.commit();
}

results::Table retests_table(const Investigation& found) {
  results::Table table{{"stage", "from", "to", "latency_us", "bandwidth_gbs"}};
  for (const auto& [stage, it] : found.retests) {
    table.rows.push_back({stage, found.tree->name_of({0, it.from}), found.tree->name_of({0, it.to}),
                          double{it.latency_us}, double{it.bandwidth_gbs}});
  }
  return table;
}

// A picture has fewer rows than a large machine has nodes, so neighbours then share one.
support::Json heat_map_of(const Sweep& sweep) {
  constexpr int most_rows = 512;
  const SwitchTree& tree = sweep.tree();
  const int width = (tree.nodes() + most_rows - 1) / most_rows;
  const std::size_t rows = (tree.nodes() + width - 1) / width;
  std::vector<std::size_t> row_of(tree.nodes());
  std::vector<std::vector<std::string>> hosts(rows);
  std::vector<std::string> switches;
  for (int position = 0; position < tree.nodes(); ++position) {
    const int node = tree.by_switch()[position];
    row_of[node] = position / width;
    hosts[row_of[node]].push_back(tree.name_of({0, node}));
    if (position % width == 0)
      switches.push_back(tree.tiers() > 1 ? tree.name_of(tree.above(node, 1)) : "");
  }
  std::vector<std::pair<double, int>> sums(rows * rows);
  for (const FabricRound& own : sweep.readings()) {
    for (const PairReading& it : own) {
      auto& [sum, count] = sums[row_of[it.from] * rows + row_of[it.to]];
      sum += it.bandwidth_gbs;
      ++count;
    }
  }
  support::Json cells = support::Json::array();
  for (const auto& [sum, count] : sums)
    cells.push_back(count > 0 ? support::Json(std::round(sum / count * 1e6) / 1e6)
                              : support::Json());
  return {{"hosts", hosts}, {"switches", switches}, {"bandwidth_gbs", cells}};
}

std::string label_text(const std::string& value) {
  std::string text;
  for (const char c : value)
    text += c == '\n' ? "\\n" : c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return '"' + text + '"';
}

class Exposition {
 public:
  void begin(std::string_view name, std::string_view help) {
    name_ = fmt::format("collscope_fabric_{}", name);
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} gauge\n", name_, help);
  }

  // Two switches in different groups may have one name, and a series must not repeat.
  void add(double value, std::initializer_list<std::pair<const char*, std::string>> labels = {}) {
    std::vector<std::string> parts;
    for (const auto& [key, text] : labels)
      parts.push_back(fmt::format("{}={}", key, label_text(text)));
    const std::string series =
        parts.empty() ? name_ : fmt::format("{}{{{}}}", name_, fmt::join(parts, ","));
    if (!written_.insert(series).second) return;
    text_ +=
        fmt::format("{} {}\n", series, std::isinf(value) ? "+Inf" : fmt::format("{:.10g}", value));
  }

  const std::string& text() const { return text_; }

 private:
  std::string name_;
  std::string text_;
  std::set<std::string> written_;
};

}  // namespace

TestSpec read_test_spec(const results::RunDirectory& test) {
  if (!test.is_fabric_test()) {
    throw InputError(
        fmt::format("{} has no fabric.json; give the --out directory of `collscope fabric`",
                    test.path().string()));
  }
  return support::read_json_file(test.fabric(), parse_test_spec);
}

std::optional<Answer> read_answer(const results::RunDirectory& test) {
  if (!fs::exists(test.path() / answer_file)) return std::nullopt;
  return support::read_json_file(test.path() / answer_file, parse_answer);
}

std::string prometheus_text(const Answer& answer, std::int64_t unix_time_s) {
  Exposition out;
  out.begin("finished_timestamp_seconds", "When the test ended.");
  out.add(static_cast<double>(unix_time_s));
  out.begin("nodes", "The nodes that were tested.");
  out.add(answer.nodes);
  out.begin("faults", "The confirmed faults.");
  for (const char* kind : {"node", "uplink", "path", "congestion"})
    out.add(static_cast<double>(std::ranges::count(answer.faults, kind, &Fault::kind)),
            {{"kind", kind}});
  out.begin("doubts", "The suspects that were neither confirmed nor cleared.");
  out.add(static_cast<double>(answer.doubts.size()));
  out.begin("fault_slowdown_ratio", "How many times slower a fault is, or +Inf for no answer.");
  for (const Fault& it : answer.faults) {
    out.add(it.slowdown.value_or(std::numeric_limits<double>::infinity()),
            {{"kind", it.kind}, {"where", it.where}, {"direction", it.direction}});
  }
  const std::vector<std::string> listed = answer.hosts_to_exclude();
  const std::set<std::string> excluded(listed.begin(), listed.end());
  out.begin("node_excluded", "1 for a node in exclude.txt.");
  for (const LinkFigures& it : answer.links) {
    if (!it.is_switch) out.add(excluded.contains(it.name) ? 1 : 0, {{"node", it.name}});
  }
  for (const char* kind : {"node", "switch"}) {
    const auto is_listed = [&](const LinkFigures& it) {
      return it.is_switch == (kind == std::string_view("switch")) && it.latency_us > 0;
    };
    out.begin(fmt::format("{}_bandwidth_bytes_per_second", kind),
              "What one pair gets across its link.");
    for (const LinkFigures& it : answer.links) {
      if (!is_listed(it)) continue;
      out.add(it.out_gbs * 1e9, {{kind, it.name}, {"direction", "out"}});
      out.add(it.in_gbs * 1e9, {{kind, it.name}, {"direction", "in"}});
    }
    out.begin(fmt::format("{}_latency_seconds", kind), "Half a round trip across its link.");
    for (const LinkFigures& it : answer.links) {
      if (is_listed(it)) out.add(it.latency_us / 1e6, {{kind, it.name}});
    }
  }
  return out.text();
}

void write_results(const Investigation& found, const results::RunDirectory& test) {
  const fs::path& directory = test.path();
  const std::vector<std::string> excluded = found.answer.hosts_to_exclude();
  write_pairs(found.sweep, directory / "pairs.csv");
  support::replace_file(directory / "retests.csv",
                        render(retests_table(found), results::Format::csv));
  support::replace_file(directory / "heat_map.json", support::to_text(heat_map_of(found.sweep)));
  support::replace_file(directory / "exclude.txt",
                        excluded.empty() ? "" : fmt::format("{}\n", fmt::join(excluded, ",")));
  support::replace_file(directory / "fabric.prom",
                        prometheus_text(found.answer, std::time(nullptr)));
  support::replace_file(directory / answer_file, to_json(found.answer));
}

}  // namespace collscope::fabric
