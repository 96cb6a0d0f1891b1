#include "workload/workload.hpp"

#include <algorithm>
#include <istream>
#include <ostream>
#include <set>

#include <fmt/ranges.h>

#include "support/json_file.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::workload {
namespace {

// As on the command line: `0:63`, `1:61:+4,70`.
std::string as_ranges(const std::vector<int>& ranks) {
  std::vector<std::string> parts;
  for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    const int step = first + 1 < ranks.size() ? ranks[first + 1] - ranks[first] : 0;
    while (step > 0 && last + 1 < ranks.size() && ranks[last + 1] - ranks[last] == step) ++last;
    parts.push_back(last == first ? fmt::format("{}", ranks[first])
                    : step == 1   ? fmt::format("{}:{}", ranks[first], ranks[last])
                                  : fmt::format("{}:{}:+{}", ranks[first], ranks[last], step));
  }
  return fmt::format("{}", fmt::join(parts, ","));
}

class WorkloadReader {
 public:
  WorkloadReader(const TakeEvent& take, const TakeSection& take_section)
      : take_(take), take_section_(take_section) {}

  void read_line(const std::string& text) {
    support::require_shallow(text);
    const nlohmann::json line = nlohmann::json::parse(text);
    if (header.ranks == 0) return read_header(line);
    if (is_closed)
      throw InputError("there is more after the closing line; keep one workload in a file");
    if (line.contains("end")) {
      if (sections_ != header.ranks) {
        throw InputError(
            fmt::format("the header has {}, and the file describes {}; record it again",
                        support::plural(header.ranks, "rank"), sections_));
      }
      take_section_(section_.value(), true);
      is_closed = true;
    } else if (line.contains("rank")) {
      if (within(line, "rank") != sections_++)
        throw InputError(fmt::format("rank {} should come here", sections_ - 1));
      take_section_(section_.value_or(RankSection{}), section_.has_value());
      section_ = {static_cast<int>(within(line, "rank", header.ranks - 1)),
                  static_cast<int>(within(line, "node", support::max_ranks)),
                  within(line, "tail_ns")};
      if (line.contains("messages_ns")) section_->messages_ns = within(line, "messages_ns");
      section_->left_out_ns = within(line, "left_out_ns");
      calls_ = 0;
    } else if (!section_) {
      throw InputError("a rank's line must come first");
    } else if (line.contains("members")) {
      section_->groups.push_back(read_group(line));
      if ((members_ += section_->groups.back().size()) > 1 << 28)
        throw InputError("its groups together have over 2^28 members, the limit");
    } else {
      take_(*section_, read_event(line, section_->groups));
    }
  }

  WorkloadHeader header;
  bool is_closed = false;

 private:
  static Count within(const nlohmann::json& line, const char* key, Count most = Count{1} << 56U) {
    const auto value = line.find(key);
    if (value == line.end()) return 0;
    if (!value->is_number_integer() || *value < 0 || *value > most) {
      throw InputError(fmt::format("{} is {}, and must be a whole number from 0 to {}", key,
                                   value->dump(), most));
    }
    return *value;
  }

  void read_header(const nlohmann::json& line) {
    if (!line.contains("workload_format")) {
      throw InputError("this is no workload; `collscope record` writes one");
    }
    support::require_format(within(line, "workload_format"), workload_format_version);
    header = {line.value("name", ""),
              line.value("source", ""),
              line.value("library", ""),
              static_cast<int>(within(line, "ranks", support::max_ranks)),
              std::max(static_cast<int>(within(line, "steps", 1 << 30)), 1),
              line.value("notes", header.notes)};
    if (header.ranks == 0) throw InputError("the workload has no ranks");
  }

  RankGroup read_group(const nlohmann::json& line) const {
    RankGroup group{
        {}, static_cast<int>(within(line, "nodes", support::max_ranks)), line.value("name", "")};
    for (const Count rank :
         support::parse_values(line["members"].get<std::string>(), support::integer_scale)) {
      support::require_within(rank, 0, header.ranks - 1);
      group.members.push_back(static_cast<int>(rank));
    }
    const std::set<int> distinct(group.members.begin(), group.members.end());
    if (!distinct.contains(section_.value().rank) || distinct.size() < group.members.size()) {
      throw InputError("a rank must be in each of its groups, and none twice");
    }
    return group;
  }

  Event read_event(const nlohmann::json& line, const std::vector<RankGroup>& groups) {
    Event event{.gap_ns = within(line, "gap_ns"), .time_ns = within(line, "time_ns")};
    if (line.contains("wait")) {
      event.awaited = within(line, "wait", calls_ - 1);
      return event;
    }
    ++calls_;
    if (groups.empty()) throw InputError("the rank has no group yet");
    event.collective = parse_collective(line.at("call").get<std::string>());
    if (!is_mpi_collective(event.collective))
      throw InputError("a workload holds collectives, and no one-sided calls");
    event.group = static_cast<int>(within(line, "group", std::ssize(groups) - 1));
    event.bytes = within(line, "bytes");
    event.datatype = parse_datatype(line.value("datatype", "uint8"));
    const std::string op = line.value("op", "sum");
    event.op = op == "other" ? std::nullopt : std::optional(parse_op(op));
    event.root =
        static_cast<int>(within(line, "root", std::ssize(groups[event.group].members) - 1));
    event.in_place = line.value("in_place", false);
    event.is_blocking = line.value("blocking", true);
    event.is_message = line.value("message", false);
    return event;
  }

  const TakeEvent& take_;
  const TakeSection& take_section_;
  int sections_ = 0;
  std::optional<RankSection> section_;
  Count calls_ = 0;
  Count members_ = 0;
};

}  // namespace

std::string header_line(const WorkloadHeader& header) {
  return support::to_text({{"workload_format", workload_format_version},
                           {"name", header.name},
                           {"source", header.source},
                           {"library", header.library},
                           {"ranks", header.ranks},
                           {"steps", header.steps},
                           {"notes", header.notes}});
}

std::string rank_line(const RankSection& section) {
  support::Json line{{"rank", section.rank}, {"node", section.node}, {"tail_ns", section.tail_ns}};
  if (section.messages_ns) line["messages_ns"] = *section.messages_ns;
  if (section.left_out_ns > 0) line["left_out_ns"] = section.left_out_ns;
  return support::to_text(line);
}

std::string group_line(const RankGroup& group) {
  support::Json line{{"members", as_ranges(group.members)}, {"nodes", group.nodes}};
  if (!group.name.empty()) line["name"] = group.name;
  return support::to_text(line);
}

std::string event_line(const Event& event) {
  std::string text = event.is_wait()
                         ? fmt::format(R"({{"wait":{})", event.awaited)
                         : fmt::format(R"({{"call":"{}","group":{},"bytes":{},"datatype":"{}")",
                                       name_of(event.collective), event.group, event.bytes,
                                       name_of(event.datatype));
  if (event.op != Op::sum)
    text += fmt::format(R"(,"op":"{}")", event.op ? name_of(*event.op) : "other");
  if (event.root != 0) text += fmt::format(R"(,"root":{})", event.root);
  if (event.in_place) text += R"(,"in_place":true)";
  if (event.is_message) text += R"(,"message":true)";
  if (!event.is_blocking) text += R"(,"blocking":false)";
  return text + fmt::format(",\"gap_ns\":{},\"time_ns\":{}}}\n", event.gap_ns, event.time_ns);
}

std::string closing_line() {
  return support::to_text({{"end", true}});
}

void write_workload(std::ostream& out, const Workload& workload) {
  out << header_line(workload.header);
  for (const auto& [section, events] : workload.ranks) {
    out << rank_line(section);
    for (const RankGroup& group : section.groups) out << group_line(group);
    for (const Event& event : *events) out << event_line(event);
  }
  out << closing_line();
}

void require_group_limit(Count ranks, Count members_each) {
  if (ranks <= support::max_ranks && members_each <= (1 << 27) / std::max<Count>(ranks, 1)) return;
  throw InputError(
      fmt::format("{} ranks in such groups are beyond the limit: 2^20 ranks, and 2^27 for the "
                  "ranks times the size of their groups",
                  ranks));
}

bool is_tunable(const WorkloadHeader& header, const Event& event) {
  const bool is_v_variant =
      has_block_counts(event.collective) && base_of(event.collective) != event.collective;
  return !event.is_message && !is_v_variant && event.op &&
         (event.is_blocking || !header.is_recorded());
}

Count for_each_line(std::istream& in, const std::function<void(const std::string&, Count)>& read) {
  constexpr std::streamsize longest_line = 16 << 20;
  std::vector<char> buffer(longest_line);
  std::string line;
  Count number = 0;
  while (in.getline(buffer.data(), longest_line)) {
    line.assign(buffer.data(), in.gcount() - (in.eof() ? 0 : 1));
    ++number;
    try {
      if (!support::trim(line).empty()) read(line, number);
    } catch (const InputError& error) {
      throw InputError(fmt::format("line {}: {}", number, error.what()));
    }
  }
  if (!in.eof())
    throw InputError(fmt::format("line {}: it is longer than the limit of 16 MiB", number + 1));
  return number;
}

WorkloadHeader read_workload(std::istream& in, const TakeEvent& take,
                             const TakeSection& take_section) {
  WorkloadReader reader(take, take_section);
  const Count lines = for_each_line(in, [&](const std::string& line, Count /*number*/) {
    try {
      reader.read_line(line);
    } catch (const support::Json::exception& error) {
      throw InputError(fmt::format("it is cut short or damaged ({}); record it again",
                                   support::cause_of(error)));
    }
  });
  if (!reader.is_closed) {
    throw InputError(fmt::format(
        "line {}: the closing line is missing, so the workload was cut short; record it again",
        lines));
  }
  return reader.header;
}

}  // namespace collscope::workload
