#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "site/doctor/finding.hpp"
#include "support/exit_code.hpp"
#include "support/text.hpp"

namespace collscope {
namespace {

Finding examine_python() {
  const char* remedy =
      "run scripts/setup, name another in COLLSCOPE_PYTHON, or plot on another machine";
  try {
    const std::string python = find_python().string();
    const char* check =
        "from importlib.util import find_spec as f; exit(not (f('pandas') and f('matplotlib')))";
    if (run_and_capture({{}, {python, "-c", check}}).status == 0) {
      return {"plots", Finding::Level::ok, python + " has pandas and matplotlib"};
    }
    return {"plots", Finding::Level::warning, python + " lacks pandas or matplotlib", remedy};
  } catch (const MachineError&) {
    return {"plots", Finding::Level::warning, "there is no Python", remedy};
  }
}

}  // namespace

int doctor_command(const std::string& site, Display display) {
  const SiteConfig config = choose_site_config(site);
  // The machine first, before our own launches load it.
  const Findings machine = examine_machine();
  Findings findings = examine_libraries(config);
  findings.insert(findings.end(), machine.begin(), machine.end());
  findings.push_back(examine_python());

  constexpr std::array level_names{"ok", "warning", "problem"};
  Table table{{"level", "subject", "finding", "remedy"}};
  std::string text;
  for (const auto& [subject, level, finding, remedy] : findings) {
    const std::string name = level_names.at(static_cast<std::size_t>(level));
    table.rows.push_back({name, subject, finding, remedy});
    text += fmt::format("{:8} {}: {}\n", name, subject, finding);
    if (!remedy.empty()) text += fmt::format("{:8} -> {}\n", "", remedy);
  }
  const auto count = [&](Finding::Level level) {
    return std::ranges::count(findings, level, &Finding::level);
  };
  text += fmt::format("\n{}, {}\n", plural(count(Finding::Level::problem), "problem"),
                      plural(count(Finding::Level::warning), "warning"));
  print(display.format == Format::text ? text : render(table, display.format));
  return count(Finding::Level::problem) > 0 ? exit_stopped : exit_done;
}

}  // namespace collscope
