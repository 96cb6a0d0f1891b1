#include "fabric/answer.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "support/exit_code.hpp"
#include "support/host_list.hpp"
#include "support/units.hpp"

namespace collscope::fabric {
namespace {

support::Json faults_to_json(const std::vector<Fault>& faults) {
  support::Json json = support::Json::array();
  for (const Fault& it : faults) {
    json.push_back({{"kind", it.kind},
                    {"where", it.where},
                    {"direction", it.direction},
                    {"symptom", it.symptom},
                    {"slowdown", it.slowdown ? support::Json(*it.slowdown) : support::Json()},
                    {"launches", it.launches},
                    {"sentence", it.sentence},
                    {"hosts", it.hosts},
                    {"excludes", it.excludes}});
  }
  return json;
}

std::vector<Fault> faults_from_json(const support::Json& json) {
  std::vector<Fault> faults;
  for (const support::Json& it : json) {
    const support::Json& slowdown = it.at("slowdown");
    faults.push_back({it.at("kind"), it.at("where"), it.at("direction"), it.at("symptom"),
                      slowdown.is_null() ? std::nullopt : std::optional(slowdown.get<double>()),
                      it.at("launches"), it.at("sentence"), it.at("hosts"), it.at("excludes")});
  }
  return faults;
}

std::string render_faults(const char* title, const std::vector<Fault>& faults) {
  if (faults.empty()) return "";
  results::Table table{{"kind", "where", "slowdown", "finding"}};
  for (const Fault& it : faults) {
    table.rows.push_back(
        {it.kind, it.where, it.slowdown ? fmt::format("{:.1f}x", *it.slowdown) : "-", it.sentence});
  }
  return fmt::format("\n{}:\n{}", title, render(table, results::Format::text));
}

}  // namespace

bool Fault::concerns(const std::set<std::string>& job_hosts) const {
  std::set<std::string> job;
  for (const std::string& host : job_hosts) job.insert(support::short_host_name(host));
  const auto inside = std::ranges::count_if(
      hosts, [&](const std::string& host) { return job.contains(support::short_host_name(host)); });
  if (kind == "path") return inside == std::ssize(hosts);
  return job.size() > 1 && (hosts.empty() || (inside > 0 && inside < std::ssize(job)));
}

std::vector<std::string> Answer::hosts_to_exclude() const {
  std::set<std::string> excluded;
  for (const Fault& fault : faults) {
    if (fault.excludes) excluded.insert(fault.hosts.begin(), fault.hosts.end());
  }
  std::vector<std::string> hosts;
  for (const LinkFigures& link : links) {
    if (!link.is_switch && excluded.contains(link.name)) hosts.push_back(link.name);
  }
  return hosts;
}

int Answer::exit_code() const {
  if (!faults.empty()) return support::exit_failed;
  return doubts.empty() && has_standard ? support::exit_done : support::exit_undecided;
}

std::string to_json(const Answer& answer) {
  support::Json distances = support::Json::array();
  for (const auto& [pairs, usual, loaded_gbs] : answer.distances) {
    distances.push_back({{"pairs", pairs},
                         {"bandwidth_gbs", usual.bandwidth_gbs},
                         {"latency_us", usual.latency_us},
                         {"loaded_gbs", loaded_gbs}});
  }
  support::Json links = support::Json::array();
  for (const LinkFigures& it : answer.links) {
    links.push_back({{"name", it.name},
                     {"switch", it.is_switch},
                     {"out_gbs", it.out_gbs},
                     {"in_gbs", it.in_gbs},
                     {"latency_us", it.latency_us}});
  }
  return support::to_text({{"format", fabric_format_version},
                           {"nodes", answer.nodes},
                           {"switches", answer.switches},
                           {"rounds", answer.rounds},
                           {"launches", answer.launches},
                           {"has_standard", answer.has_standard},
                           {"faults", faults_to_json(answer.faults)},
                           {"doubts", faults_to_json(answer.doubts)},
                           {"notes", answer.notes},
                           {"distances", distances},
                           {"links", links}},
                          1);
}

Answer parse_answer(const std::string& text) {
  support::require_shallow(text);
  const support::Json json = support::Json::parse(text);
  support::require_format(json.at("format"), fabric_format_version);
  Answer answer{.nodes = json.at("nodes"),
                .switches = json.at("switches"),
                .rounds = json.at("rounds"),
                .launches = json.at("launches"),
                .faults = faults_from_json(json.at("faults")),
                .doubts = faults_from_json(json.at("doubts")),
                .notes = json.at("notes"),
                .has_standard = json.at("has_standard")};
  for (const support::Json& it : json.at("distances")) {
    answer.distances.push_back(
        {it.at("pairs"), {it.at("bandwidth_gbs"), it.at("latency_us")}, it.at("loaded_gbs")});
  }
  for (const support::Json& it : json.at("links")) {
    answer.links.push_back(
        {it.at("name"), it.at("switch"), it.at("out_gbs"), it.at("in_gbs"), it.at("latency_us")});
  }
  return answer;
}

results::Table faults_table(const Answer& answer) {
  results::Table table{
      {"kind", "where", "slowdown", "direction", "symptom", "launches", "finding"}};
  for (const Fault& it : answer.faults) {
    table.rows.push_back({it.kind, it.where, results::cell_of(it.slowdown), it.direction,
                          it.symptom, Count{it.launches}, it.sentence});
  }
  return table;
}

std::string describe_distance(int distance, int tiers) {
  if (tiers == 1) return "between nodes";
  if (distance == 1) return "under one switch";
  return tiers == 2 ? "between switches" : fmt::format("{} switches apart", 2 * distance - 1);
}

std::string render_text(const Answer& answer, const TestSpec& spec) {
  const int tiers = static_cast<int>(answer.distances.size());
  results::Table table{{"pairs", "measured", "latency", "GB/s alone", "GB/s all at once"}};
  for (int distance = 1; distance <= tiers; ++distance) {
    const auto& [pairs, usual, loaded_gbs] = answer.distances[distance - 1];
    if (pairs == 0) continue;
    table.rows.push_back(
        {describe_distance(distance, tiers), pairs, support::format_time(usual.latency_us * 1e3),
         fmt::format("{:.3g}", usual.bandwidth_gbs), fmt::format("{:.3g}", loaded_gbs)});
  }
  std::string text = fmt::format(
      "fabric, on {}: {}{}, {} of {} in {}\n\n{}{}{}", spec.library_version,
      support::plural(answer.nodes, "node"),
      answer.switches > 1 ? fmt::format(" under {} switches", answer.switches) : "",
      support::plural(answer.rounds, "round"), support::format_size(spec.message_bytes),
      support::plural(answer.launches, "launch"), render(table, results::Format::text),
      render_faults("FAULTS", answer.faults), render_faults("CANNOT JUDGE", answer.doubts));
  text += "\n";
  if (answer.exit_code() == support::exit_done) {
    text += fmt::format(
        "No fault is found: no link is shown to be more than {:g}% slower than its like.\n",
        100 * spec.threshold);
  }
  if (const std::vector<std::string> hosts = answer.hosts_to_exclude(); !hosts.empty())
    text += fmt::format("exclude.txt lists {} for `sbatch --exclude`.\n",
                        support::plural(std::ssize(hosts), "node"));
  for (const std::string& note : answer.notes) text += note + "\n";
  return text.ends_with("\n\n") ? text.substr(0, text.size() - 1) : text;
}

}  // namespace collscope::fabric
