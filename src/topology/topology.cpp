#include "topology/topology.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "support/host_list.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "topology/slurm_conf.hpp"

namespace collscope::topology {
namespace {

std::string shape_kind(std::string_view text) {
  std::string kind = support::to_lower(support::trim(text.substr(0, text.find(':'))));
  std::erase_if(kind, [](char c) { return c == '-' || c == '_' || c == '+'; });
  return kind;
}

// Separators count only outside brackets. Where there are spaces, commas belong to the host list.
std::vector<std::string> fields_of(const std::string& line) {
  const bool has_spaces = line.find_first_of(" \t") != line.npos && line.find(", ") == line.npos;
  const std::string_view separators = has_spaces ? " \t" : " \t,;";
  std::vector<std::string> fields{""};
  int depth = 0;
  for (const char c : line) {
    depth += c == '[' ? 1 : c == ']' ? -1 : 0;
    if (depth == 0 && separators.find(c) != separators.npos) {
      fields.emplace_back();
    } else if (c != '"') {
      fields.back() += c;
    }
  }
  std::erase(fields, "");
  return fields;
}

bool names_hosts(const std::string& heading) {
  return support::glob_matches("@(host|node)?(s|name)", support::to_lower(heading), true);
}

class HostMapReader {
 public:
  explicit HostMapReader(const std::string& source) : topology_{source} {}

  void read(const std::string& line) {
    std::vector<std::string> fields = fields_of(line);
    if (fields.empty()) return;
    if (is_topology_shape(line)) {
      if (!topology_.paths.empty())
        throw InputError("the shape comes after some hosts; put it on the first line");
      topology_.torus_sides = parse_topology_shape(line).torus_sides;
    } else if (names_hosts(fields.front()) || names_hosts(fields.back())) {
      lists_hosts_last_ = !names_hosts(fields.front());
      if (lists_hosts_last_) std::ranges::reverse(fields);
      lists_inner_first_ =
          support::glob_matches("@(group|cell|pod)", support::to_lower(fields.back()), true);
      if (!std::exchange(has_header_, true)) leave_out_hosts("they stand above the header");
    } else if (fields.back().find('.') != line.npos &&
               (fields.size() == 1 || fields[0].ends_with(':'))) {
      // srun's label may stand before the address.
      addresses_[support::split(fields.back(), '.').back()] = fields.back();
    } else if (fields.size() == 1) {
      throw InputError(R"(expected hosts and their group, such as "n[1-4] g0", or "top.g0.n1")");
    } else {
      if (lists_hosts_last_) std::ranges::reverse(fields);
      add_hosts(fields[0], {fields.begin() + 1, fields.end()});
    }
  }

  Topology finish() {
    if (addresses_.empty()) return std::move(topology_);
    leave_out_hosts("the other lines are addresses");
    Topology topology = topology_of_addresses(addresses_, topology_.source);
    topology.notes = std::move(topology_.notes);
    return topology;
  }

 private:
  // A title line looks like a host and its path, so only later lines can show that it was a title.
  void leave_out_hosts(std::string_view reason) {
    if (topology_.paths.empty()) return;
    topology_.notes.push_back(fmt::format("took the lines of {} (such as {}) for a title, since {}",
                                          support::plural(std::ssize(topology_.paths), "name"),
                                          topology_.paths.begin()->first, reason));
    topology_.paths.clear();
  }

  void add_hosts(const std::string& hosts, Path path) {
    if (lists_inner_first_) std::ranges::reverse(path);
    const std::vector<int>& sides = topology_.torus_sides;
    if (!sides.empty() && path.size() != sides.size()) {
      throw InputError(
          fmt::format("expected {}", support::plural(std::ssize(sides), "coordinate")));
    }
    for (std::size_t d = 0; d < sides.size(); ++d) {
      support::require_within(support::parse_integer(path[d]), 0, sides[d] - 1);
    }
    for (const std::string& host : support::expand_host_list(hosts)) {
      if (topology_.paths.try_emplace(host, path).first->second != path) {
        throw InputError(fmt::format("{} is in two places; keep one", host));
      }
    }
    if (std::ssize(topology_.paths) > support::max_ranks)
      throw InputError("it has more than 2^20 hosts, the limit");
  }

  Topology topology_;
  std::map<std::string, std::string> addresses_;
  bool has_header_ = false;
  bool lists_inner_first_ = false;
  bool lists_hosts_last_ = false;
};

// A file that was copied from a web page or a README has no-break spaces, or a fence around it.
std::string without_markup(const std::string& text) {
  constexpr std::string_view no_break_space = "\xc2\xa0";
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = std::string_view(text).substr(at);
    if (rest.starts_with(no_break_space)) {
      plain += ' ';
      ++at;
    } else {
      plain += rest.starts_with("```") ? '#' : text[at];
    }
  }
  return plain;
}

bool is_slurm_yaml(const std::string& text) {
  return std::ranges::any_of(support::split(text, '\n'), [](std::string line) {
    line.resize(std::min({line.find('#'), line.size(), std::size_t{200}}));
    std::erase_if(line, [](char c) {
      return std::string_view("-[{\"' \t").find(c) != std::string_view::npos;
    });
    return line.starts_with("topology:") || line.starts_with("cluster_default:");
  });
}

// Visits each line without its comment, and joined to the next where it ends in a backslash.
void for_each_line(const std::string& text, const std::string& source,
                   const std::function<void(const std::string&, const std::string&)>& visit) {
  int number = 0;
  std::string place;
  std::string line;
  for (const std::string& part : support::split(text + "\n", '\n')) {
    ++number;
    if (line.empty()) place = fmt::format("{}:{}", source, number);
    line += support::trim(std::string_view(part).substr(0, part.find('#')));
    if (line.ends_with('\\')) {
      line.back() = ' ';
      continue;
    }
    if (!line.empty()) support::at_place(place, [&] { visit(line, place); });
    line.clear();
  }
}

Topology read_lines(const std::string& text, const std::string& source) {
  bool is_slurms = false;
  for_each_line(text, source, [&](const std::string& line, const std::string&) {
    is_slurms = is_slurms || is_slurm_conf_line(line);
  });
  SlurmConfReader slurm;
  HostMapReader map(source);
  for_each_line(text, source, [&](const std::string& line, const std::string& place) {
    is_slurms ? slurm.read(line, place) : map.read(line);
  });
  return is_slurms ? slurm.finish(source) : map.finish();
}

const std::string& known_name(const Topology& topology, const std::string& host) {
  for (const std::string& name : {host, host.substr(0, host.find('.'))}) {
    if (const auto it = topology.paths.find(name); it != topology.paths.end()) return it->first;
  }
  throw InputError(
      fmt::format("host {} is missing from {}, which has hosts such as {}; add it there", host,
                  topology.source, topology.paths.begin()->first));
}

}  // namespace

Path Topology::path_of(const std::string& host, int node) const {
  if (!paths.empty()) return paths.at(known_name(*this, host));
  Path path;
  for (const int width : widths) path.insert(path.begin(), std::to_string(node /= width));
  for (const int side : torus_sides) {
    path.push_back(std::to_string(node % side));
    node /= side;
  }
  if (!torus_sides.empty() && node > 0) {
    throw InputError(fmt::format("{} has too few nodes for these ranks; enlarge it", source));
  }
  return path;
}

std::vector<int> Topology::sides_around(const std::vector<std::string>& hosts) const {
  if (torus_of_host.empty() || hosts.empty()) return torus_sides;
  const std::string& first = torus_of_host.at(known_name(*this, hosts.front()));
  for (const std::string& host : hosts) {
    const std::string& own = torus_of_host.at(known_name(*this, host));
    if (own == first) continue;
    throw InputError(fmt::format(
        "{} is in {} and {} is in {}, and {} does not say how those are linked; give --groups",
        hosts.front(), first, host, own, source));
  }
  return sides_of_torus.at(first);
}

bool is_topology_shape(std::string_view text) {
  return text.find(':') != text.npos &&
         support::glob_matches("@(torus|fattree|dragonfly)", shape_kind(text), true);
}

Topology parse_topology_shape(std::string_view text) {
  Topology topology{std::string(text)};
  std::int64_t nodes = 1;
  for (const std::string& word :
       support::split(support::to_lower(text.substr(text.find(':') + 1)), 'x')) {
    const std::int64_t number =
        support::glob_matches("+([0-9])", word, true) ? support::parse_integer(word) : 0;
    if (number < 1 || number > support::max_ranks / nodes) {
      throw InputError(fmt::format(
          "{} is no shape of 1 to 2^20 nodes; write dragonfly:4x8, fattree:16 or torus:8x8", text));
    }
    nodes *= number;
    (shape_kind(text) == "torus" ? topology.torus_sides : topology.widths)
        .push_back(static_cast<int>(number));
  }
  return topology;
}

Topology parse_topology(const std::string& text, const std::string& source,
                        const std::string& name) {
  const std::string plain = without_markup(text);
  const bool is_yaml = is_slurm_yaml(plain);
  if (!is_yaml && !name.empty()) {
    throw InputError(fmt::format(
        "{} is no topology.yaml, and so has no named topologies; leave out :{}", source, name));
  }
  Topology topology = is_yaml ? parse_slurm_yaml(plain, source, name) : read_lines(plain, source);
  if (topology.paths.empty()) {
    throw InputError(fmt::format(
        "{} places no host under a switch; give a topology.conf, a map of hosts, or --groups",
        source));
  }
  return topology;
}

// The switch that all hosts have in common is the top, and those just below it are the groups.
Topology topology_of_addresses(const std::map<std::string, std::string>& addresses,
                               const std::string& source) {
  Topology topology{source};
  for (const auto& [host, address] : addresses) {
    const auto end =
        address.ends_with("." + host) ? address.size() - host.size() - 1 : address.rfind('.');
    if (end != address.npos) topology.paths[host] = support::split(address.substr(0, end), '.');
  }
  const bool has_top = std::ranges::all_of(topology.paths, [&](const auto& entry) {
    return entry.second.size() > 1 && entry.second[0] == topology.paths.begin()->second[0];
  });
  if (!has_top) return topology;
  for (auto& [host, path] : topology.paths) path.erase(path.begin());
  return topology;
}

}  // namespace collscope::topology
