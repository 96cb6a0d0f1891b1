#include "results/table.hpp"

#include <algorithm>
#include <cctype>

#include "support/json_file.hpp"

namespace collscope::results {
namespace {

// A CSV file has enough digits for half a nanosecond in a quarter of an hour.
constexpr int text_digits = 9;
constexpr int csv_digits = 13;

std::string text_of(const Cell& cell, int digits = text_digits) {
  return std::visit(
      [=]<class T>(const T& value) -> std::string {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return "";
        } else if constexpr (std::is_same_v<T, double>) {
          return fmt::format("{:.{}g}", value, digits);
        } else {
          return fmt::format("{}", value);
        }
      },
      cell);
}

std::string csv_cell(const Cell& cell) {
  std::string text = text_of(cell, csv_digits);
  if (std::holds_alternative<std::string>(cell) && text.find_first_of("=+-@\t\r") == 0) {
    text.insert(0, 1, '\'');
  }
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + "\"";
}

std::string render_csv(const Table& table) {
  std::string text = csv_line({table.columns.begin(), table.columns.end()});
  for (const std::vector<Cell>& row : table.rows) text += csv_line(row);
  return text;
}

std::string render_json(const Table& table) {
  std::string text = "[";
  for (const std::vector<Cell>& row : table.rows) {
    support::Json object;
    for (std::size_t column = 0; column < row.size(); ++column) {
      support::Json& slot = object[table.columns[column]];
      std::visit(
          [&]<class T>(const T& value) {
            if constexpr (!std::is_same_v<T, std::monostate>) slot = value;
          },
          row[column]);
    }
    text += (&row == table.rows.data() ? "\n  " : ",\n  ") + support::to_text(object);
    text.pop_back();
  }
  return text + "\n]\n";
}

std::string render_text(const Table& table) {
  const std::size_t columns = table.columns.size();
  std::vector<std::vector<std::string>> lines{table.columns};
  std::vector<bool> numeric(columns, true);
  for (const std::vector<Cell>& row : table.rows) {
    std::vector<std::string>& line = lines.emplace_back(columns);
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string& text = line[column] = text_of(row[column]);
      if (text.size() > 1 && std::isdigit(static_cast<unsigned char>(
                                 text[text[0] == '-' || text[0] == '+' ? 1 : 0])) == 0) {
        numeric[column] = false;
      }
    }
  }
  std::vector<std::size_t> widths(columns);
  for (const std::vector<std::string>& line : lines) {
    for (std::size_t c = 0; c < columns; ++c) widths[c] = std::max(widths[c], line[c].size());
  }
  std::string text;
  for (const std::vector<std::string>& line : lines) {
    for (std::size_t c = 0; c < columns; ++c) {
      const std::string padding(widths[c] - line[c].size(), ' ');
      text += "  " + (numeric[c] ? padding + line[c] : line[c] + padding);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace

void Table::drop_columns(const std::function<bool(std::size_t)>& unwanted) {
  for (auto column = std::ssize(columns) - 1; column >= 0; --column) {
    if (!unwanted(column)) continue;
    columns.erase(columns.begin() + column);
    for (std::vector<Cell>& row : rows) {
      if (column < std::ssize(row)) row.erase(row.begin() + column);
    }
  }
}

void Table::drop_blank_columns() {
  drop_columns([&](std::size_t column) {
    return std::ranges::all_of(rows, [&](const std::vector<Cell>& row) {
      return column >= row.size() || text_of(row[column]).empty();
    });
  });
}

std::string csv_line(const std::vector<Cell>& cells) {
  std::string line;
  for (const Cell& cell : cells) line += (&cell == cells.data() ? "" : ",") + csv_cell(cell);
  return line + "\n";
}

std::string render(const Table& table, Format format) {
  if (format == Format::csv) return render_csv(table);
  return format == Format::json ? render_json(table) : render_text(table);
}

std::string render_compact(Table table) {
  table.drop_blank_columns();
  return render_text(table);
}

}  // namespace collscope::results
