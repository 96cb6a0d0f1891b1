#include "cli/traffic_table.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope {
namespace {

Cell name_cell(const LinkLoad& load) {
  return load.name.empty() ? Cell{} : load.name;
}

void make_readable(Table& table) {
  const auto cells_of = [&](const std::string& name) {
    const auto column = std::ranges::find(table.columns, name) - table.columns.begin();
    std::vector<Cell> cells;
    for (const auto& row : table.rows)
      cells.push_back(column < std::ssize(row) ? row[column] : Cell{});
    return cells;
  };
  const bool has_switches = cells_of("switch_bytes") != cells_of("global_bytes");
  const bool shares_nodes = cells_of("node_bytes") != cells_of("total_bytes");
  const std::vector<std::string> always{"collective", "algorithm", "ranks",
                                        "bytes",      "step",      "order"};
  const auto own = std::ranges::find(table.columns, "total_bytes") - table.columns.begin();
  table.drop_columns([&](std::size_t column) {
    const std::string& name = table.columns[column];
    const std::vector<Cell> cells = cells_of(name);
    if (static_cast<std::ptrdiff_t>(column) < own) {
      return std::ranges::count(always, name) == 0 &&
             std::ranges::count(cells, cells.front()) == std::ssize(cells);
    }
    return (name.ends_with("_messages") && name != "global_messages") ||
           (name == "switch_bytes" && !has_switches) || (name == "node_bytes" && !shares_nodes);
  });
  for (std::vector<Cell>& row : table.rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string& name = table.columns[column];
      if (const auto* bytes = std::get_if<Count>(&row[column]); bytes && name.ends_with("bytes")) {
        row[column] =
            name == "bytes" ? format_size(*bytes) : format_rough_size(static_cast<double>(*bytes));
      } else if (const auto* percent = std::get_if<double>(&row[column])) {
        row[column] = fmt::format("{:.2f}", *percent);
      }
    }
  }
  table.drop_blank_columns();
}

}  // namespace

void TrafficTable::add(std::vector<Cell> leading, const Network& network, const Traffic& traffic,
                       const Traffic* baseline) {
  const bool is_torus = !network.torus_sides.empty();
  const auto burden = [&](const Traffic& of) {
    return static_cast<double>(is_torus ? of.hop_bytes : of.across.back().bytes);
  };
  std::vector<Cell>& row = rows_.emplace_back(std::move(leading));
  for (const Volume& volume :
       {traffic.total, traffic.between_nodes, traffic.across.front(), traffic.across.back()}) {
    row.insert(row.end(), {volume.bytes, volume.messages});
  }
  const bool compares = baseline != nullptr && (burden(*baseline) > 0 || burden(traffic) == 0);
  const LinkLoad link = traffic.busiest_link();
  const LinkLoad uplink = traffic.busiest_uplink();
  row.insert(row.end(), {is_torus ? Cell{traffic.hop_bytes} : Cell{},
                         compares ? Cell{100 * (burden(*baseline) - burden(traffic)) /
                                         std::max(burden(*baseline), 1.0)}
                                  : Cell{},
                         name_cell(link), link.bytes, name_cell(uplink), uplink.bytes});
  std::vector<Volume>& middle = middle_levels_.emplace_back();
  for (std::size_t level = 1; level + 1 < traffic.across.size(); ++level) {
    middle.push_back(traffic.across[level]);
  }
}

std::string TrafficTable::render(Format format) const {
  Table table{leading_, rows_};
  std::ranges::copy(
      split("total_bytes,total_messages,node_bytes,node_messages,switch_bytes,"
            "switch_messages,global_bytes,global_messages,hop_bytes,reduction_percent,"
            "busiest_link,busiest_link_bytes,busiest_uplink,busiest_uplink_bytes",
            ','),
      std::back_inserter(table.columns));
  std::size_t levels = 0;
  for (const std::vector<Volume>& middle : middle_levels_) levels = std::max(levels, middle.size());
  for (std::size_t level = 0; level < levels; ++level) {
    table.columns.push_back(fmt::format("level{}_bytes", level + 2));
    table.columns.push_back(fmt::format("level{}_messages", level + 2));
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const bool has_it = level < middle_levels_[row].size();
      table.rows[row].push_back(has_it ? Cell{middle_levels_[row][level].bytes} : Cell{});
      table.rows[row].push_back(has_it ? Cell{middle_levels_[row][level].messages} : Cell{});
    }
  }
  if (format == Format::text && !table.rows.empty()) make_readable(table);
  return collscope::render(table, format);
}

}  // namespace collscope
