#include "results/junit.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "support/json_file.hpp"

namespace collscope::results {
namespace {

constexpr std::string_view junit_start =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"collscope\"";

// XML has no way to write control characters, or bytes that are no UTF-8.
std::string xml_text(const std::string& raw) {
  std::string text;
  for (const char c : support::Json::parse(support::to_text(raw)).get<std::string>()) {
    const bool is_control = static_cast<unsigned char>(c) < ' ';
    if (std::string_view("&<>\"\n\t").find(c) != std::string_view::npos) {
      text += fmt::format("&#{};", static_cast<int>(c));
    } else {
      text += is_control ? '?' : c;
    }
  }
  return text;
}

}  // namespace

std::string junit_text(const std::string& suite, const std::vector<JunitCase>& cases) {
  using Result = JunitCase::Result;
  const auto count = [&](Result result) {
    return std::ranges::count(cases, result, &JunitCase::result);
  };
  const std::string totals = fmt::format(R"(tests="{}" failures="{}" errors="{}")", cases.size(),
                                         count(Result::failure), count(Result::error));
  std::string text =
      fmt::format("{} {}>\n  <testsuite name=\"{}\" {} skipped=\"{}\">\n", junit_start, totals,
                  xml_text(suite), totals, count(Result::skipped));
  // Pipelines show only one of two cases with the same name.
  std::map<std::string, int> uses;
  for (const auto& [group, name, result, type, message, details] : cases) {
    constexpr std::array elements{"", "failure", "error", "skipped"};
    const int use = ++uses[group + name];
    text += fmt::format("    <testcase classname=\"{}\" name=\"{}{}\">\n", xml_text(group),
                        xml_text(name), use > 1 ? fmt::format(" ({})", use) : "");
    if (result == Result::passed) {
      text += fmt::format(
          "      <system-out>{}</system-out>\n",
          xml_text(details.empty() ? message : fmt::format("{}\n{}", message, details)));
    } else {
      text += fmt::format("      <{0} type=\"{1}\" message=\"{2}\">{3}</{0}>\n",
                          elements.at(static_cast<std::size_t>(result)), xml_text(type),
                          xml_text(message), xml_text(details.empty() ? message : details));
    }
    text += "    </testcase>\n";
  }
  return text + "  </testsuite>\n</testsuites>\n";
}

bool is_own_junit_file(const fs::path& file) {
  return support::read_file(file, 0, junit_start.size()) == junit_start;
}

}  // namespace collscope::results
