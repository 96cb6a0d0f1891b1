// A recorded program's profile, for a person and for a program.
#include <fmt/format.h>

#include "cli/views.hpp"
#include "model/catalogue.hpp"
#include "support/json_file.hpp"
#include "support/text.hpp"

namespace collscope::cli {
namespace {

constexpr std::size_t most_calls_shown = 10;
constexpr double least_share_shown = 0.001;

std::string function_of(const workload::ProfiledCalls& calls) {
  return rules::function_name(calls.collective,
                              calls.is_blocking ? Mode::blocking : Mode::nonblocking);
}

std::string percent(double part_ns, const workload::Profile& profile) {
  return fmt::format("{:.1f}%", 100 * part_ns / profile.run_ns);
}

std::string sizes_of(const workload::ProfiledCalls& calls) {
  if (calls.collective == Collective::barrier) return "";
  return rough_size(calls.from_bytes) +
         (calls.to_bytes == calls.from_bytes ? "" : " to " + rough_size(calls.to_bytes));
}

Table call_records(const workload::Profile& profile) {
  Table table{{"collective", "ranks", "sizes", "from_bytes", "to_bytes", "calls", "waiting_s",
               "transfer_s", "transfer_share"}};
  for (const workload::ProfiledCalls& it : profile.calls) {
    table.rows.push_back({function_of(it), Count{it.ranks}, sizes_of(it), it.from_bytes,
                          it.to_bytes, it.calls, it.waiting_ns / 1e9, it.transfer_ns / 1e9,
                          it.transfer_ns / profile.run_ns});
  }
  return table;
}

std::string as_json(const workload::Profile& profile) {
  const auto share = [&](double ns) { return std::min(ns / profile.run_ns, 1.0); };
  return support::to_text(
      {{"program", profile.header.name},
       {"library", profile.header.library},
       {"ranks", profile.header.ranks},
       {"headline", headline_of(profile)},
       {"run_s", profile.run_ns / 1e9},
       {"collective_share", share(profile.collective_ns())},
       {"waiting_share", share(profile.waiting_ns)},
       {"transfer_share", share(profile.transfer_ns)},
       {"left_out_share", share(profile.left_out_ns)},
       {"point_to_point_share",
        profile.messages_ns ? support::Json(share(*profile.messages_ns)) : support::Json()},
       {"rest_share", share(profile.rest_ns())},
       {"best_speedup", profile.best_speedup},
       {"is_worth_tuning", profile.is_worth_tuning()},
       {"notes", profile.header.notes},
       {"calls", support::Json::parse(render(call_records(profile), Format::json))}},
      1);
}

std::string parts_of_run(const workload::Profile& profile) {
  Table table{{"", "time", "share"}};
  const auto add = [&](const char* name, double ns) {
    table.rows.push_back({name, format_time(ns), percent(ns, profile)});
  };
  add("collectives: transfer", profile.transfer_ns);
  add("collectives: waiting for other ranks", profile.waiting_ns);
  if (profile.left_out_ns > 0) add("collectives: left out of the recording", profile.left_out_ns);
  if (profile.messages_ns) add("point-to-point calls", *profile.messages_ns);
  add(profile.messages_ns ? "computation and the rest" : "the rest, with point-to-point calls",
      profile.rest_ns());
  return render(table, Format::text);
}

}  // namespace

std::string headline_of(const workload::Profile& profile) {
  const std::string ceiling =
      fmt::format("if its collectives took no time at all, it would run {:.{}f}x as fast",
                  profile.best_speedup, profile.best_speedup < 1.1 ? 3 : 2);
  if (!profile.is_worth_tuning())
    return fmt::format("Tuning can gain little for {}: {}", profile.header.name, ceiling);
  return fmt::format("{} spends {} of its time in collectives, and {}", profile.header.name,
                     percent(profile.collective_ns(), profile), ceiling);
}

std::string render(const workload::Profile& profile, results::Display display) {
  if (display.format == Format::json) return as_json(profile);
  if (display.format == Format::csv) return render(call_records(profile), Format::csv);
  std::string text =
      fmt::format("{}.\n\n{} on {}, {} {}; the mean rank:\n{}", headline_of(profile),
                  support::plural(profile.header.ranks, "rank"), profile.header.library,
                  format_time(profile.run_ns),
                  profile.header.library == gloo_library_name ? "from init_process_group on"
                                                              : "from MPI_Init to MPI_Finalize",
                  parts_of_run(profile));
  Table table{{"call", "ranks", "sizes", "calls", "waiting", "transfer", "share"}};
  for (const workload::ProfiledCalls& it : profile.calls) {
    const bool is_minor =
        !table.rows.empty() && it.transfer_ns + it.waiting_ns < least_share_shown * profile.run_ns;
    if (!display.all && (table.rows.size() == most_calls_shown || is_minor)) continue;
    table.rows.push_back({function_of(it), Count{it.ranks}, sizes_of(it),
                          Count{std::llround(std::ceil(it.calls - 0.01))},
                          format_time(it.waiting_ns), format_time(it.transfer_ns),
                          percent(it.transfer_ns, profile)});
  }
  if (!table.rows.empty()) text += "\nThe calls with most transfer:\n" + render_compact(table);
  if (const std::size_t rest = profile.calls.size() - table.rows.size(); rest > 0)
    text += fmt::format("  {} more; --all lists them.\n", rest);
  if (profile.waiting_ns > profile.transfer_ns && profile.waiting_ns > 0.05 * profile.run_ns)
    text +=
        "\nMost of the time in collectives is waiting, which only a better balance of the ranks' "
        "work shortens.\n";
  for (const std::string& note : profile.header.notes) text += fmt::format("\nNote: {}.\n", note);
  return text;
}

}  // namespace collscope::cli
