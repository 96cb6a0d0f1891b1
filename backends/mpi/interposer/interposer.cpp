// The preload library's start and end: reading the table, agreeing on it, and reporting.
#include <dlfcn.h>

#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "formats/rules/safe_rules.hpp"
#include "host/environment.hpp"
#include "model/algorithm_id.hpp"
#include "mpi/bootstrap/handles.hpp"
#include "mpi/bootstrap/library.hpp"
#include "mpi/interposer/operands.hpp"
#include "mpi/interposer/recorder.hpp"
#include "mpi/interposer/replacements.hpp"
#include "mpi/interposer/spillway.hpp"
#include "mpi/interposer/start_watchdog.hpp"
#include "schedule/deployment.hpp"
#include "support/exit_code.hpp"

namespace collscope::interposer {
namespace {

bool is_on(const char* variable) {
  return host::environment_variable(variable) == "1";
}

// Which ranks pass device buffers is not the same on all, so no call can be judged by itself.
bool may_use_gpus() {
  std::error_code ignored;
  return std::ranges::any_of(std::array{"/dev/nvidiactl", "/dev/kfd", "/dev/dxg"},
                             [&](const char* it) { return fs::exists(it, ignored); }) ||
         std::ranges::any_of(
             std::array{"cudaMalloc", "cuMemAlloc_v2", "hipMalloc", "zeMemAllocDevice"},
             [](const char* it) { return dlsym(RTLD_DEFAULT, it) != nullptr; });
}

// Open MPI's mpirun gives other nodes only the variables that it is told to. Ranks that have the
// library would wait for ever for those that lack it.
bool may_be_missing_elsewhere() {
  return !is_on(shim::everywhere_variable) &&
         host::environment_variable("OMPI_COMM_WORLD_LOCAL_SIZE") !=
             host::environment_variable("OMPI_COMM_WORLD_SIZE");
}

// Throws InputError for an algorithm that this collscope lacks.
void adopt_rules(std::deque<LiveRule>& rules, const rules::DecisionTable& table) {
  for (const rules::Rule& rule : table.rules) {
    if (rule.layer != rules::Layer::preload) continue;
    Refusal reason = refuse_preloading(rule.series.collective, rule.series.mode, rule.algorithm);
    if (has_private_counts(rule.series.collective) &&
        !(rule.covers(0) && rule.covers(rules::any_size)))
      reason = "only for some sizes, which the ranks of such a call do not know alike";
    if (reason) {
      throw InputError(fmt::format("the table has {} for {}, but {}", rule.algorithm,
                                   rules::function_name(rule.series), *reason));
    }
    LiveRule& live = rules.emplace_back();
    live.rule = rule;
    live.has_same_bits = gives_same_bits(rule.series.collective, rule.algorithm);
    live.uses_shared_memory = AlgorithmId(rule.algorithm).family == "shm";
    if (abilities_of(rule.algorithm).is_component)
      live.component = AlgorithmId(rule.algorithm).name;
  }
}

class Interposer {
 public:
  explicit Interposer(const shim::Hooks& hooks) : hooks_(hooks) {}

  // The library reads its variables as it starts, when the ranks cannot yet talk.
  void before_start() {
    const std::optional<std::string> directory = host::environment_variable(shim::tuning_variable);
    if (!directory || is_alone_) return;
    try {
      const fs::path path = rules::tuning_directory(*directory);
      const rules::DecisionTable table = rules::read_decision_table(path);
      if (table.library != library_) {
        throw InputError(fmt::format("{} was tuned for {}, and this program runs on {}",
                                     path.string(), table.library, library_));
      }
      rules::load_programs(table, path);
      adopt_rules(rules_, table);
      checksum_ = rules::checksum_of(to_json(table));
      environment_ = rules::safe_environment_of(table, path);
      for (const auto& [name, value] : environment_.variables) {
        setenv(name.c_str(), value.c_str(), 1);
        if (!name.starts_with("NCCL_") && !name.starts_with("COLLSCOPE_"))
          has_set_variables_ = true;
      }
    } catch (const std::exception& error) {
      complaint_ = error.what();
    }
  }

  void after_start() {
    if (is_alone_) return warn_of_missing_ranks();
    {
      const StartWatchdog watchdog;
      world_.emplace();
      world_->team.barrier();
    }
    learn_predefined_types();
    const bool has_table = agree_on_table();
    world_->placement = world_->team.detect_placement();
    if (has_table && world_->team.rank() == 0) {
      for (const std::string& warning : environment_.warnings) tell_user("warning: " + warning);
    }
    if (has_table) replace_if_safe();
    if (agree_on_recording()) {
      recorder_ = start_recording(hooks_, *world_,
                                  *host::environment_variable(shim::record_variable), library_);
    }
    if (replacer_ || recorder_) finish_with_finalize();
  }

 private:
  static void warn_of_missing_ranks() {
    if (host::environment_variable("OMPI_COMM_WORLD_RANK") != "0") return;
    tell_user(
        "warning: this mpirun may not have given the preload library to the other nodes, so the "
        "library keeps its defaults and nothing is recorded; put collscope directly before mpirun, "
        "or directly before the program");
  }

  // MPI_Finalize first deletes the attributes of MPI_COMM_SELF, in the reverse order of their
  // setting. So this one comes after the collectives with which libraries clean up there.
  void finish_with_finalize() {
    const auto finish = [](MPI_Comm /*comm*/, int /*key*/, void* self, void* /*extra*/) {
      try {
        static_cast<Interposer*>(self)->finish();
      } catch (const std::exception& error) {
        tell_user(fmt::format("warning: {}", error.what()));
      }
      return MPI_SUCCESS;
    };
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finish, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, this);
  }

  void finish() {
    if (replacer_ && !is_quiet_) replacer_->tally.report(world_->team, replacer_->rules);
    if (recorder_) recorder_->finish(world_.value().team, world_.value().placement.value());
    finish_spilled_letters();
  }

  bool agree_on_recording() {
    const bool is_asked = host::environment_variable(shim::record_variable).has_value();
    std::array<std::int64_t, 2> on_any_rank{is_asked ? 1 : 0, is_asked ? 0 : 1};
    world_->team.max(on_any_rank);
    const auto [is_wanted, is_unwanted] = on_any_rank;
    if (is_wanted != 0 && is_unwanted != 0 && world_->team.rank() == 0) {
      tell_user(
          "warning: nothing is recorded, because only some ranks run under `collscope record`; put "
          "it before the launcher");
    }
    return is_unwanted == 0;
  }

  bool agree_on_table() {
    mpi::MpiTeam& team = world_->team;
    if (team.broadcast(checksum_, 0) != checksum_ && !complaint_) {
      complaint_ = "the ranks read different tables";
    }
    complaint_ = team.first_complaint(complaint_);
    if (!complaint_) return !checksum_.empty();
    const bool has_set_variables = team.any(has_set_variables_);
    if (team.rank() == 0 && !has_set_variables) {
      tell_user(
          fmt::format("warning: {}; the library keeps its defaults. Run `collscope tune` "
                      "again for a table that fits",
                      *complaint_));
    } else if (team.rank() == 0) {
      tell_user(
          fmt::format("error: {}; some ranks have already given the library its rules, and "
                      "would hang with the others. Put the tuning where all nodes see it",
                      *complaint_));
      mpi::abort_ranks(support::exit_bad_input);
    }
    team.barrier();
    return false;
  }

  void replace_if_safe() {
    std::array<std::int64_t, 4> on_any_rank{
        may_use_gpus() && !is_on(shim::host_buffers_variable) ? 1 : 0,
        is_on(shim::any_bits_variable) ? 0 : 1, is_on(shim::report_variable) ? 1 : 0,
        host::environment_variable(module_variable) ? 0 : 1};
    world_->team.max(on_any_rank);
    const auto [has_gpus, wants_same_bits, reports, was_asked_for] = on_any_rank;
    is_quiet_ = was_asked_for == 0 && reports == 0;
    if (has_gpus != 0 && !rules_.empty()) {
      if (world_->team.rank() != 0 || is_quiet_) return;
      return tell_user(
          "warning: this program could pass GPU buffers to MPI, so ref/* and shm/* stay off; add "
          "--host-buffers if it never does");
    }
    replacer_.reset(new Replacer{*world_, std::move(rules_), wants_same_bits == 0,
                                 CallTally(reports != 0), ResourcePool(*world_, hooks_)});
    start_replacing(hooks_, *replacer_);
  }

  shim::Hooks hooks_;
  std::string library_ = mpi::identify_library().library;
  bool is_alone_ = may_be_missing_elsewhere();
  std::deque<LiveRule> rules_;
  rules::SafeEnvironment environment_;
  std::string checksum_;
  std::optional<std::string> complaint_;
  bool has_set_variables_ = false;
  /// A module serves all of a site's jobs, so it is no news that one of them gains nothing.
  bool is_quiet_ = false;
  std::optional<AppWorld> world_;
  std::unique_ptr<Replacer> replacer_;
  std::unique_ptr<Recorder> recorder_;
};

// Never destroyed: applications call MPI_Finalize from exit handlers.
Interposer* the_interposer = nullptr;
decltype(MPI_Init)* next_init = nullptr;
decltype(MPI_Init_thread)* next_init_thread = nullptr;
decltype(MPI_Finalize)* next_finalize = nullptr;

// MPICH's MPI_Init may itself call PMPI_Init_thread.
template <class Start>
int start_mpi(Start start) noexcept {
  static bool has_begun = false;
  if (std::exchange(has_begun, true)) return start();
  the_interposer->before_start();
  const int code = start();
  try {
    if (code == MPI_SUCCESS) the_interposer->after_start();
  } catch (const std::exception& error) {
    tell_user(fmt::format("error: {}", error.what()));
    mpi::abort_ranks(support::exit_stopped);
  }
  return code;
}

int end_mpi() {
  const int code = next_finalize();
  stop_replacing_on_world();
  return code;
}

// A library that is built for MPI 5's standard binary interface has its usual name, but other
// handles than those that the interposer was compiled with.
bool has_standard_abi() {
  int major = -1;
  int minor = -1;
  if (void* get_version = dlsym(RTLD_DEFAULT, "PMPI_Abi_get_version"))
    reinterpret_cast<int (*)(int*, int*)>(get_version)(&major, &minor);
  return major >= 0;
}

// Open MPI's handles are the addresses of its objects. The other kinds share MPICH's interface.
bool fits_library() {
  if (dlsym(RTLD_DEFAULT, "PMPI_Get_library_version") == nullptr || has_standard_abi())
    return false;
  const bool is_open_mpi = dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world") != nullptr;
#ifdef OPEN_MPI
  return is_open_mpi;
#else
  std::array<char, 1 << 16> text{};  // longer than any library's limit
  int length = 0;
  PMPI_Get_library_version(text.data(), &length);
  const auto says = [&](const char* name) { return std::strstr(text.data(), name) != nullptr; };
  return !is_open_mpi && (says("MPICH") || says("Intel") || says("MVAPICH"));
#endif
}

}  // namespace

extern "C" [[gnu::visibility("default")]] bool collscope_attach(const shim::Hooks& hooks) noexcept {
  if (!fits_library()) return false;
  the_interposer = new (std::nothrow) Interposer(hooks);
  intercept(
      hooks, "Init", next_init,
      +[](int* argc, char*** argv) { return start_mpi([&] { return next_init(argc, argv); }); });
  intercept(
      hooks, "Init_thread", next_init_thread, +[](int* argc, char*** argv, int wanted, int* given) {
        return start_mpi([&] { return next_init_thread(argc, argv, wanted, given); });
      });
  intercept(hooks, "Finalize", next_finalize, end_mpi);
  return true;
}

}  // namespace collscope::interposer
