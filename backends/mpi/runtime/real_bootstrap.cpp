#include "mpi/runtime/real_bootstrap.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "mpi/runtime/cuda_awareness.hpp"
#include "support/text.hpp"

namespace collscope::mpi {
namespace {

using State = ReadBack::State;

// The lines `UCX_NAME=value` of the protocol layer, from UCX's own parser.
std::string ucx_configuration() {
  void* ucp = dlopen("libucp.so.0", RTLD_NOW | RTLD_NOLOAD);
  if (ucp == nullptr) return "";
  const auto read = reinterpret_cast<signed char (*)(const char*, const char*, void**)>(
      dlsym(ucp, "ucp_config_read"));
  const auto print = reinterpret_cast<void (*)(const void*, FILE*, const char*, int)>(
      dlsym(ucp, "ucp_config_print"));
  const auto release = reinterpret_cast<void (*)(void*)>(dlsym(ucp, "ucp_config_release"));
  void* config = nullptr;
  if (read(nullptr, nullptr, &config) != 0) return "";
  char* buffer = nullptr;
  std::size_t length = 0;
  FILE* stream = open_memstream(&buffer, &length);
  constexpr int values_only = 1;
  print(config, stream, "", values_only);
  std::fclose(stream);
  release(config);
  std::string text(buffer, length);
  std::free(buffer);
  return text;
}

// UCX refuses to start on a value that it cannot parse, so one that it shows was accepted.
ReadBack read_from_ucx(const MpiVendor& vendor, const std::string& name) {
  if (vendor.uses_ucx() == false) return {State::unused, "the library is not using UCX"};
  std::vector<std::string> names;
  for (const std::string& line : support::split(ucx_configuration(), '\n')) {
    names.push_back(line.substr(0, line.find('=')));
    if (line.starts_with(name + "=")) return {State::confirmed, line.substr(name.size() + 1)};
  }
  // The transports have variables too, so an unknown name need not be a mistake.
  const std::string hint = support::suggest(name, names);
  return {State::unverified, hint.ends_with('?') ? hint : ""};
}

}  // namespace

std::map<std::string, std::string> RealBootstrap::variables() const {
  const MpiVendor& vendor = *library().vendor;
  std::map<std::string, std::string> values;
  if (vendor.variables() == nullptr) return values;
  for (const std::string& name : vendor.variables()->names()) {
    if (!vendor.is_worth_recording(name)) continue;
    if (const auto value = vendor.variables()->read(name)) values[name] = *value;
  }
  return values;
}

// The catalogue is from before MPI_Init, when every component still had its variables.
ReadBack RealBootstrap::read_back(const std::string& name, const std::string& value) const {
  const MpiVendor& vendor = *library().vendor;
  if (name.starts_with("UCX_")) return read_from_ucx(vendor, name);
  if (name.starts_with("FI_") && vendor.uses_ucx() == true) {
    return {State::unused, "the library is not using libfabric"};
  }
  const auto variable = catalogue().variables.find(name);
  if (variable == catalogue().variables.end()) return {};
  const std::optional<std::string> held = vendor.variables()->read(vendor.control_variable(name));
  if (!held) return {State::unused, "its component is not in use"};
  // The tool interface of MPICH and its descendants can hold a text's default, whatever the library
  // itself uses.
  if (catalogue().family != LibraryFamily::openmpi &&
      variable->second.type == Variable::Type::text && *held != value) {
    return {};
  }
  if (*held == value + ",monitoring") return {State::confirmed, *held};  // in the untimed pass
  try {
    if (variable->second.expected_reading(value).value_or(*held) == *held) {
      return {State::confirmed, *held};
    }
  } catch (const InputError& error) {
    return {State::rejected, error.what()};
  }
  const std::map<int, std::string>& choices = variable->second.choices;
  std::vector<std::string> names;
  std::string kept = *held;
  for (const auto& [number, choice] : choices) {
    names.push_back(choice);
    if (std::to_string(number) == *held) kept = choice;
  }
  return {State::rejected,
          fmt::format("the library holds {} instead of {}; {}", kept, value,
                      names.empty() ? "choose a value that it allows"
                                    : fmt::format("it has {}", fmt::join(names, ", ")))};
}

Refusal RealBootstrap::refuse_device_memory() const {
  return refuse_device_buffers(catalogue(), *library().vendor);
}

void RealBootstrap::divide(HelperRanks::Role role, const std::vector<int>& computing,
                           const std::function<void(backend::Bootstrap&)>& work) {
  const Division division{team().communicator(), placement(), computing};
  std::unique_ptr<Helpers> helpers;
  Refusal lack;
  try {
    helpers = make_helpers(role, division);
  } catch (const Unsupported& reason) {
    lack = reason.what();
  }
  if (!division.computes()) {
    if (helpers) helpers->serve();
    return;
  }
  // After an exception the job is aborted, so nothing is freed that other ranks would have to free.
  auto* own = new RealBootstrap(*this, computing);
  own->helpers_ = helpers.get();
  own->lack_of_helpers_ = lack;
  work(*own);
  delete own;
  if (helpers) helpers->release();
}

void RealBootstrap::disturb(const Background& background) {
  if (helpers_ != nullptr) helpers_->disturb(background);
}

Helpers* RealBootstrap::helpers() const {
  if (lack_of_helpers_) throw Unsupported(*lack_of_helpers_);
  return helpers_;
}

}  // namespace collscope::mpi
