#include "mpi/mpi_backend.hpp"

#include <cstdlib>

#include "host/environment.hpp"
#include "host/process.hpp"
#include "model/helper_ranks.hpp"
#include "mpi/bootstrap/rank_set.hpp"
#include "mpi/extras.hpp"
#include "mpi/implementations.hpp"
#include "mpi/substrate.hpp"
#include "mpi/vendors/library.hpp"
#include "mpi/vendors/read_back.hpp"

namespace collscope {
namespace {

// Libraries read their environment once, and the loader before that.
void restart_with(const std::map<std::string, std::string>& needed) {
  bool is_changed = false;
  for (const auto& [name, value] : needed) {
    is_changed = is_changed || environment_variable(name.c_str()) != value;
    setenv(name.c_str(), value.c_str(), 1);
  }
  if (is_changed) restart_program();
}

}  // namespace

// Owns MPI itself.
class Session {
 public:
  explicit Session(MpiBackend::Purpose purpose) : library(open_library()) {
    // Asked of the environment, since it must outlast a restart.
    constexpr const char* conflict = "COLLSCOPE_FORCING_CONFLICT";
    std::map<std::string, std::string> needed;
    if (purpose == MpiBackend::Purpose::observing) {
      needed = library.dialect->observing_environment();
    }
    const Catalogue& catalogue = library.catalogue;
    // A launch that tries a file has been given just the variables that it is to have.
    if (purpose != MpiBackend::Purpose::timing && !environment_variable(proving_variable)) {
      for (const std::string& variable : catalogue.forcing_environment) {
        const auto equals = variable.find('=');
        needed[variable.substr(0, equals)] = variable.substr(equals + 1);
      }
      if (!catalogue.forcing_changes_default.empty()) {
        needed[conflict] = catalogue.forcing_changes_default;
      }
    }
    restart_with(needed);
    changed_default = environment_variable(conflict).value_or("");
    if (!start_shmem()) MPI_Init(nullptr, nullptr);
  }
  ~Session() {
    library.dialect.reset();  // Open MPI 4.1 crashes if the tool interface outlives MPI
    end_shmem();
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    if (has_ended == 0) MPI_Finalize();
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  MpiLibrary library;
  /// Why the library's own choice is not what it would be without forcing; usually empty.
  std::string changed_default;
};

struct MpiBackend::Parts {
  explicit Parts(Purpose purpose) : session(purpose) {}

  Session session;
  std::unique_ptr<MpiTeam> team = make_team();
  // The file on trial may make the library's collectives fail on purpose.
  Placement placement = environment_variable(proving_variable) ? team->placement_by_host_name()
                                                               : team->detect_placement();
  Implementations implementations{session.library, placement, session.changed_default};

  // While some ranks are set aside.
  struct Computing {
    Computing(const Parts& all, const std::vector<int>& ranks, Helpers* others)
        : world(all.team->communicator(), ranks),
          team(all.team->communicator(), ranks),
          placement(all.placement.among(ranks)),
          helpers(others),
          implementations(all.session.library, placement, all.session.changed_default, world.get(),
                          others) {}

    Communicator world;
    MpiTeam team;
    Placement placement;
    Helpers* helpers;
    Implementations implementations;
  };
  Computing* computing = nullptr;

  Implementations& current() {
    return computing != nullptr ? computing->implementations : implementations;
  }
};

MpiBackend::MpiBackend(Purpose purpose) : parts_(std::make_unique<Parts>(purpose)) {}
MpiBackend::~MpiBackend() = default;

Team& MpiBackend::team() {
  return parts_->computing != nullptr ? parts_->computing->team : *parts_->team;
}

const Placement& MpiBackend::placement() const {
  return parts_->computing != nullptr ? parts_->computing->placement : parts_->placement;
}

const Catalogue& MpiBackend::catalogue() const {
  return parts_->session.library.catalogue;
}

std::map<std::string, std::string> MpiBackend::variables() const {
  const MpiVendor& dialect = *parts_->session.library.dialect;
  std::map<std::string, std::string> values;
  if (dialect.variables() == nullptr) return values;
  for (const std::string& name : dialect.variables()->names()) {
    if (!dialect.is_worth_recording(name)) continue;
    if (const auto value = dialect.variables()->read(name)) values[name] = *value;
  }
  return values;
}

ReadBack MpiBackend::read_back(const std::string& variable, const std::string& value) const {
  return collscope::read_back(*parts_->session.library.dialect, catalogue(), variable, value);
}

void MpiBackend::use_device(Device& device) {
  parts_->current().use_device(device);
}

Implementation& MpiBackend::implementation(const Case& which) {
  return parts_->current().serving(which);
}

// After an exception the job is aborted, so nothing is freed that other ranks would have to free
// too.
void MpiBackend::divide(HelperRanks::Role role, const std::vector<int>& computing,
                        const std::function<void()>& work) {
  const Division division{parts_->team->communicator(), parts_->placement, computing};
  std::unique_ptr<Helpers> helpers;
  std::string lack;
  try {
    helpers = make_helpers(role, division);
  } catch (const Unsupported& reason) {
    lack = reason.what();
  }
  if (!division.computes()) {
    if (helpers) helpers->serve();
    return;
  }
  parts_->computing = new Parts::Computing(*parts_, computing, helpers.get());
  parts_->computing->implementations.lack_of_helpers = lack;
  work();
  delete std::exchange(parts_->computing, nullptr);
  if (helpers) helpers->release();
}

void MpiBackend::disturb(const Background& background) {
  if (parts_->computing != nullptr && parts_->computing->helpers != nullptr)
    parts_->computing->helpers->disturb(background);
}

std::unique_ptr<RankSet> MpiBackend::open_set(const std::vector<int>& members) {
  return make_rank_set(parts_->team->communicator(), members, placement());
}

FingerprintTarget MpiBackend::specimen(const Case& which) {
  return parts_->current().specimen(which);
}

std::vector<FingerprintTarget> MpiBackend::references(const Case& which) {
  if (environment_variable(proving_variable)) return {};
  return parts_->current().references(which);
}

// Some traffic can bypass a meter, such as MPICH's own shared memory. A rank tries it on the next
// rank of its node, where that would show.
std::unique_ptr<TrafficMeter> MpiBackend::make_meter() {
  std::unique_ptr<TrafficMeter> meter = parts_->session.library.dialect->make_meter();
  const int rank = team().rank();
  const std::vector<int>& node = placement().members(placement().node_of(rank));
  const std::size_t local = placement().local_rank(rank);
  const Communicator comm;
  if (meter) meter->start();
  check_mpi(MPI_Sendrecv(nullptr, 0, MPI_BYTE, node[(local + 1) % node.size()], 0, nullptr, 0,
                         MPI_BYTE, node[(local + node.size() - 1) % node.size()], 0, comm.get(),
                         MPI_STATUS_IGNORE));
  const bool is_blind = team().any(!meter || (meter->stop() == 0 && node.size() > 1));
  if (is_blind || !meter) return nullptr;
  meter->learn_peers();
  return meter;
}

void MpiBackend::abort(int exit_code) {
  abort_ranks(exit_code);
}

}  // namespace collscope
