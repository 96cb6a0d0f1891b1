#include "formats/importers/pooling.hpp"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "formats/importers/counters.hpp"
#include "formats/parsing/words.hpp"
#include "host/environment.hpp"
#include "support/random.hpp"
#include "support/text.hpp"

namespace collscope::importers {
namespace {

// Launches that would be taken for replications of each other, in the order of the files.
using Pool = std::vector<ImportedLaunch*>;

std::vector<Pool> pools_of(std::vector<ImportedLaunch>& launches) {
  using Key = std::tuple<std::string, results::Provenance, Settings, Call, std::string>;
  std::map<Key, Pool> alike;
  for (ImportedLaunch& launch : launches) {
    std::ranges::sort(launch.settings);
    const ImportedTime& first = launch.times.front();
    const Call& own = first.call;
    const Call kind{.collective = own.collective,
                    .ranks = own.ranks,
                    .ranks_per_node = own.ranks_per_node,
                    .split = own.split,
                    .memory = own.memory,
                    .mode = own.mode};
    // A test of PICO has many algorithms, and any other table has one.
    const bool is_table = launch.provenance.tool != "PICO";
    alike[{launch.library, launch.provenance, launch.settings, kind,
           is_table ? first.algorithm : ""}]
        .push_back(&launch);
  }
  std::vector<Pool> pools;
  for (auto& [key, pool] : alike) pools.push_back(std::move(pool));
  return pools;
}

// Each launch gets those of its marks that some other one lacks. Returns one that got any.
const ImportedLaunch* tell_apart(const Pool& pool, const std::vector<Settings>& marks) {
  std::map<Settings::value_type, std::size_t> holders;
  for (const Settings& own : marks) {
    for (const auto& mark : own) ++holders[mark];
  }
  const ImportedLaunch* marked = nullptr;
  for (std::size_t i = 0; i < pool.size(); ++i) {
    for (const auto& mark : marks[i]) {
      Settings& settings = pool[i]->settings;
      if (holders[mark] == pool.size() ||
          std::ranges::count(settings, mark.first, &Settings::value_type::first) > 0) {
        continue;
      }
      settings.push_back(mark);
      marked = pool[i];
    }
  }
  return marked;
}

template <class Marks>
std::vector<Settings> marks_of(const Pool& pool, Marks marks) {
  std::vector<Settings> all;
  for (const ImportedLaunch* launch : pool) all.push_back(marks(*launch));
  return all;
}

Settings mark_of(const char* name, const std::string& value) {
  return value.empty() ? Settings{} : Settings{{name, value}};
}

std::vector<Settings> by_distinctions(const Pool& pool) {
  return marks_of(pool, [](const ImportedLaunch& it) { return it.distinctions; });
}

std::vector<Settings> by_setups(const Pool& pool) {
  return marks_of(pool, [](const ImportedLaunch& it) {
    Settings marks(it.surroundings.setup.begin(), it.surroundings.setup.end());
    std::erase_if(marks, [](const auto& mark) { return !steers_library(mark.first); });
    return marks;
  });
}

std::vector<Settings> by_writers(const Pool& pool) {
  return marks_of(
      pool, [](auto& it) { return mark_of("prefix", without_counters(it.surroundings.writer)); });
}

// `ring/run_12.txt` and `ring/run_13.txt` are repetitions, and `tree/run_12.txt` is not.
std::vector<Settings> by_paths(const Pool& pool) {
  return marks_of(pool, [](const ImportedLaunch& it) {
    const fs::path name = fs::path(it.surroundings.inner_path).replace_extension();
    return mark_of("path", path_without_counters(name.string()));
  });
}

// Commands, paths and addresses may hold secrets, and are never quoted.
std::string quotation_of(const std::string& remark) {
  constexpr std::size_t most_words = 12;
  constexpr std::size_t most_bytes = 160;
  Words words = words_of(
      std::string_view(remark).substr(std::min(remark.find_first_not_of("#=-*> "), remark.size())));
  words.resize(std::min(words.size(), most_words));
  std::string text = joined(words);
  text.erase(text.find_last_not_of(":=-*< ") + 1);
  const bool is_quotable = text.size() <= most_bytes && !host::looks_secret(remark) &&
                           !text.starts_with('$') &&
                           !support::glob_matches("*@(://|/*/|export | -[-a-zA-Z])*", text, true);
  return is_quotable ? text : "";
}

// Tables of one file that repeat each other. The first one has the remarks that open the set-up.
struct Setup {
  std::set<std::string> remarks;
  std::vector<std::size_t> members;
};

// A table belongs with the one before it if its remarks say nothing new, and otherwise with an
// earlier one that has the same remarks. The file's first table has the file's opening text too.
std::vector<Setup> setups_in_file(const Pool& pool, std::size_t begin, std::size_t end) {
  std::vector<Setup> setups;
  std::map<std::set<std::string>, std::size_t> numbers;
  std::size_t last = 0;
  for (std::size_t i = begin; i < end; ++i) {
    const std::vector<std::string>& lines = pool[i]->surroundings.remarks;
    const std::set<std::string> remarks(lines.begin(), lines.end());
    if (setups.empty() || !std::ranges::includes(setups[last].remarks, remarks)) {
      const bool is_like_first =
          !setups.empty() && std::ranges::includes(setups[0].remarks, remarks);
      last = is_like_first ? 0 : numbers.try_emplace(remarks, setups.size()).first->second;
      if (last == setups.size()) setups.push_back({remarks, {}});
    }
    setups[last].members.push_back(i);
  }
  return setups;
}

// The last heading, or else the last remark, that no other set-up has; failing those, its place.
std::vector<std::string> names_of(const std::vector<Setup>& setups, const Pool& pool) {
  std::map<std::string, int> holders;
  for (const Setup& setup : setups) {
    for (const std::string& remark : setup.remarks) ++holders[remark];
  }
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (const Setup& setup : setups) {
    const ImportedLaunch& first = *pool[setup.members.front()];
    std::vector<std::string> candidates = first.surroundings.remarks;
    candidates.push_back(first.surroundings.heading);
    std::ranges::stable_sort(candidates, {}, [](auto& it) { return it.starts_with("##"); });
    std::string name;
    for (const std::string& remark : candidates) {
      if (holders[remark] == 1 && !quotation_of(remark).empty()) name = quotation_of(remark);
    }
    const bool is_telling = !name.empty() && taken.insert(name).second;
    names.push_back(is_telling ? name
                               : fmt::format("{}:{}", first.file.filename().string(), first.line));
  }
  return names;
}

// Logs of separate jobs differ in much that does not matter, so between files only headings count.
std::vector<Settings> by_text(const Pool& pool) {
  std::vector<Settings> marks = marks_of(
      pool, [](auto& it) { return mark_of("heading", quotation_of(it.surroundings.heading)); });
  for (std::size_t begin = 0, end = 0; begin < pool.size(); begin = end) {
    while (end < pool.size() && pool[end]->file == pool[begin]->file) ++end;
    const std::vector<Setup> setups = setups_in_file(pool, begin, end);
    const std::vector<std::string> names = names_of(setups, pool);
    for (std::size_t number = 0; number < setups.size(); ++number) {
      const Settings mark = setups.size() > 1 ? mark_of("heading", names[number]) : marks[begin];
      for (const std::size_t i : setups[number].members) marks[i] = mark;
    }
  }
  return marks;
}

std::uint64_t hash_of(const ImportedTime& time, const ImportedLaunch& launch) {
  std::uint64_t hash = std::hash<std::string>{}(
      fmt::format("{} {} {} {} {} {}", describe(time.call), time.algorithm, time.reported.time_ns,
                  launch.library, launch.started, to_string(launch.settings)));
  for (const std::int64_t sample : time.samples_ns) hash = support::mix(hash, sample);
  return hash;
}

}  // namespace

void drop_copies(ImportResult& imported) {
  // An excerpt may stand before the whole table, so the longest are taken first.
  Pool by_length;
  for (ImportedLaunch& launch : imported.launches) by_length.push_back(&launch);
  std::ranges::stable_sort(by_length, std::greater(), [](auto* it) { return it->times.size(); });
  std::map<std::uint64_t, const ImportedLaunch*> originals;
  for (ImportedLaunch* launch : by_length) {
    std::set<const ImportedLaunch*> sources;
    std::uint64_t whole = 0;
    for (const ImportedTime& time : launch->times) {
      const std::uint64_t hash = hash_of(time, *launch);
      sources.insert(originals.try_emplace(hash, launch).first->second);
      whole += support::mix(hash, 1);
    }
    // Single times may have been equal by chance in earlier launches, so look the whole up too.
    const ImportedLaunch* original = originals.try_emplace(whole, launch).first->second;
    if (original == launch && sources.size() == 1) original = *sources.begin();
    // One or two rounded figures can be equal by chance.
    const bool is_telling = launch->times.size() > 2 || !launch->times.front().samples_ns.empty();
    if (original == launch || !is_telling) continue;
    imported.account.leave_out("a copy of the results at " + original->place(), launch->place(),
                               launch->rows());
    launch->times.clear();
  }
  std::erase_if(imported.launches, [](const ImportedLaunch& it) { return it.times.empty(); });
}

void separate_setups(ImportResult& imported, Pooling pooling) {
  const auto separate = [&](auto marks) {
    const ImportedLaunch* marked = nullptr;
    for (const Pool& pool : pools_of(imported.launches)) {
      if (const ImportedLaunch* one = tell_apart(pool, marks(pool))) marked = one;
    }
    return marked;
  };
  const ImportedLaunch* doubtful = nullptr;
  if (pooling == Pooling::careful) {
    separate(by_distinctions);
    for (const auto marks : {by_setups, by_writers, by_text, by_paths}) {
      if (const ImportedLaunch* one = separate(marks)) doubtful = one;
    }
  }
  if (doubtful != nullptr) {
    imported.warn(doubtful->place(),
                  "tables that differ in the text, prefix or path around them are kept apart, as "
                  "their settings show; if they are repetitions, add --pool");
  }
  for (ImportedLaunch& launch : imported.launches) {
    std::ranges::sort(launch.settings);
    // The summary separates settings with semicolons.
    for (auto& [name, value] : launch.settings) std::ranges::replace(value, ';', ',');
  }
}

}  // namespace collscope::importers
