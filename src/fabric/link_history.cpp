#include "fabric/link_history.hpp"

#include "fabric/files.hpp"
#include "support/units.hpp"

namespace collscope::fabric {

analysis::SeriesSet series_of_links(const std::vector<analysis::DatedRun>& tests) {
  analysis::SeriesSet set{{"kind", "where", "direction"}};
  std::map<std::tuple<bool, std::string, bool>, analysis::Series> by_link;
  const Count message_bytes = read_test_spec(tests.back().directory).message_bytes;
  for (int test = 0; test < std::ssize(tests); ++test) {
    const std::optional<Answer> answer = read_answer(tests[test].directory);
    if (!answer || read_test_spec(tests[test].directory).message_bytes != message_bytes) {
      set.warnings.push_back(fmt::format(
          "{} is left out, since it {}", tests[test].name(),
          answer ? "did not send " + support::format_size(message_bytes) + " as the latest test did"
                 : "is unfinished"));
      continue;
    }
    std::set<std::pair<bool, std::string>> seen;
    for (const LinkFigures& link : answer->links) {
      if (!seen.emplace(link.is_switch, link.name).second) continue;
      for (const bool is_inward : {false, true}) {
        analysis::Series& series = by_link[{link.is_switch, link.name, is_inward}];
        series.group = link.is_switch ? "uplink" : "node";
        series.title = fmt::format("{} {}{}", is_inward ? "into" : "out of",
                                   link.is_switch ? "switch " : "", link.name);
        series.key = {series.group, link.name, std::string(is_inward ? "in" : "out")};
        series.is_bandwidth = true;
        const double gbs = is_inward ? link.in_gbs : link.out_gbs;
        gbs > 0 ? series.add_time(test, 1 / gbs) : series.add_failure(test, "it gives no answer");
      }
    }
  }
  for (auto& [link, series] : by_link) set.all.push_back(std::move(series));
  return set;
}

}  // namespace collscope::fabric
