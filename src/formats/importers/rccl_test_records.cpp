// The file that rccl-tests writes with its options -x and -Z: one record for each size and
// placement, as CSV, as JSON lines or as a JSON list.
#include <algorithm>

#include "formats/importers/nccl_test.hpp"
#include "formats/parsing/csv.hpp"
#include "support/json_file.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::importers {
namespace {

// By lower-case key.
using RcclRecord = std::map<std::string, std::string>;

std::vector<RcclRecord> records_in_csv(const std::string& text) {
  CsvReader reader(text, [](auto& cells) { return std::ranges::count(cells, "inplace") > 0; });
  std::vector<RcclRecord> records;
  if (!reader.column("busbw")) return records;
  for (CsvReader::Cells cells; reader.next(cells);) {
    CsvReader::Cells titles = reader.header();
    while (cells.back().empty() && cells.size() > 1) cells.pop_back();
    while (titles.back().empty()) titles.pop_back();
    // Some releases write the nodes before the ranks, and give them no title.
    if (cells.size() == titles.size() + 1)
      titles.insert(std::ranges::find(titles, "ranks"), "nodes");
    RcclRecord& record = records.emplace_back();
    for (std::size_t i = 0; i < cells.size() && cells.size() == titles.size(); ++i) {
      std::erase(cells[i], '"');
      const std::string key(titles[i] == "collective" ? "name" : without_prefix(titles[i], "#"));
      record[key] = cells[i];
    }
  }
  return records;
}

// Records are flat, so each is found by its braces, whatever joins them and wherever the file ends.
std::vector<RcclRecord> records_in_json(std::string_view text) {
  std::vector<RcclRecord> records;
  while (contains(text, "{")) {
    text.remove_prefix(text.find('{'));
    const std::size_t end = std::min(text.find_first_of("{}", 1), text.size() - 1);
    const bool is_flat = !contains(text.substr(0, end), "[");
    const support::Json object =
        is_flat ? support::Json::parse(text.substr(0, end + 1), nullptr, false) : support::Json();
    text.remove_prefix(std::max<std::size_t>(end, 1));
    RcclRecord& record = records.emplace_back();
    if (!object.is_object()) continue;
    for (const auto& [key, value] : object.items())
      record[support::to_lower(key)] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  return records;
}

// The records have six decimals, of which a spreadsheet or a script may drop the last zeros.
std::optional<NcclTestRow> row_of_record(RcclRecord& record) {
  const std::optional<Count> bytes = count_in(record["size"]);
  const std::optional<Printed> time = printed_in(record["time"]);
  const std::optional<std::int64_t> in_place = count_in(record["inplace"]);
  if (!bytes || !time || !in_place || record["name"].empty()) return std::nullopt;
  const std::optional<std::int64_t> wrong = count_in(record["wrong"]);
  return NcclTestRow{
      .bytes = *bytes,
      .type = record["type"],
      .op = record["redop"],
      .halves = {{*in_place > 0, *time, printed_in(record["algbw"]), printed_in(record["busbw"]),
                  wrong.has_value(), wrong.value_or(0)}}};
}

}  // namespace

bool read_rccl_tests_records(const SourceFile& file, ImportResult& imported) {
  const std::string_view head = support::trim(std::string_view(file.text).substr(0, 4096));
  // A log that quotes a record is read for its tables.
  const bool is_json = contains(head, "\"inPlace\"") && contains(head, "\"busBw\"") &&
                       !contains(file.text, " busbw");
  std::vector<RcclRecord> records =
      is_json ? records_in_json(file.text) : records_in_csv(file.text);
  std::map<std::tuple<std::string, std::int64_t, std::int64_t>, NcclTest> tests;
  for (RcclRecord& record : records) {
    imported.account.see();
    std::optional<NcclTestRow> row = row_of_record(record);
    if (!row) {
      imported.account.leave_out(garbled_row, file.path.string());
      continue;
    }
    const auto number = [&](const char* key) {
      return std::clamp<std::int64_t>(count_in(record[key]).value_or(1), 1, support::max_ranks);
    };
    const std::int64_t ranks = number("ranks") * number("gpusperrank") * number("gpus");
    const std::int64_t nodes = count_in(record["nodes"]) ? number("nodes") : 0;
    NcclTest& test = tests[{record["name"], ranks, nodes}];
    test.program = record["name"];
    test.is_rccl = true;
    test.listed_ranks = ranks;
    test.nodes = static_cast<int>(nodes);
    test.rows.push_back(std::move(*row));
  }
  for (auto& [key, test] : tests) {
    if (auto launch = launch_of(std::move(test), {file, imported}))
      imported.add(std::move(*launch), file);
  }
  return !records.empty();
}

}  // namespace collscope::importers
