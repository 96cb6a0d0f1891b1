#include "config/portable_settings.hpp"

#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "config/document.hpp"
#include "host/environment.hpp"
#include "model/simulation.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::config {
namespace {

/// Empty where the library has nothing for a setting.
using Variables = std::map<std::string, std::string>;

std::string one_of(const std::string& text, const std::vector<std::string>& choices,
                   const std::map<std::string, std::string>& aliases) {
  const auto alias = aliases.find(support::to_lower(text));
  return alias != aliases.end() ? alias->second : choices[support::parse_choice(text, choices)];
}

class Mapper {
 public:
  Mapper(const AppliedSetting& setting, const SettingContext& context)
      : name_(setting.name),
        value_(setting.name == "eager_limit"
                   ? std::to_string(support::parse_size_bytes(setting.value))
                   : setting.value),
        context_(context),
        transport_(given("transport")) {}

  Variables for_family() const {
    switch (context_.catalogue.family) {
      case LibraryFamily::openmpi:
        return name_ == "transport" ? open_mpi_transport() : open_mpi();
      case LibraryFamily::mpich:
        return name_ == "transport" ? mpich_transport() : mpich();
      case LibraryFamily::intelmpi:
        return intel_mpi();
      case LibraryFamily::craympich:
        return cray_mpich();
      default:
        return {};
    }
  }

 private:
  std::string given(const std::string& name) const {
    const auto found = std::ranges::find(context_.settings, name, &Settings::value_type::first);
    return found == context_.settings.end() || found->second == library_default ? ""
                                                                                : found->second;
  }
  bool has(const std::string& variable) const {
    return context_.catalogue.variables.contains(variable);
  }
  // On one node TCP means loopback, unless the user has chosen the interfaces.
  Variables with_loopback(Variables variables, const std::vector<const char*>& choosers) const {
    const auto is_chosen = [&](const char* v) {
      return host::environment_variable(v) || !given(v).empty();
    };
    if (context_.nodes == 1 && std::ranges::none_of(choosers, is_chosen)) {
      variables[choosers[0]] = "lo";
    }
    return variables;
  }

  // One variable serves both `transport` and `single_copy`.
  Variables ucx_transports() const {
    const std::string copy = given("single_copy");
    if (transport_ == "tcp") return with_loopback({{"UCX_TLS", "self,tcp"}}, {"UCX_NET_DEVICES"});
    if (transport_ == "shm") {
      return {{"UCX_TLS", copy.empty()    ? "self,sm"
                          : copy == "off" ? "self,mm"
                                          : "self,posix,sysv," + copy}};
    }
    std::vector<std::string> others{"cma", "knem", "xpmem"};
    std::erase(others, copy);
    return {{"UCX_TLS", fmt::format("^{}", fmt::join(others, ","))}};
  }
  Variables ucx() const {
    if (name_ == "eager_limit") return {{"UCX_RNDV_THRESH", value_}};
    if (name_ == "rails") return {{"UCX_MAX_RNDV_RAILS", value_}, {"UCX_MAX_EAGER_RAILS", value_}};
    return ucx_transports();
  }

  // 5.0 renamed the shared-memory transport, and moved single copies into a framework.
  bool has_smsc() const { return has("OMPI_MCA_smsc"); }
  std::string shared_btl() const { return has_smsc() ? "sm" : "vader"; }

  Variables open_mpi_transport() const {
    if (value_ == "shm") return {{"OMPI_MCA_pml", "ob1"}, {"OMPI_MCA_btl", "self," + shared_btl()}};
    if (value_ == "tcp") {
      return with_loopback({{"OMPI_MCA_pml", "ob1"}, {"OMPI_MCA_btl", "self,tcp"}},
                           {"OMPI_MCA_btl_tcp_if_include", "OMPI_MCA_btl_tcp_if_exclude"});
    }
    if (value_ == "ucx" && has("OMPI_MCA_pml_ucx_priority")) {
      // Otherwise it declines a machine without an RDMA device.
      return {{"OMPI_MCA_pml", "ucx"},
              {"OMPI_MCA_pml_ucx_tls", "any"},
              {"OMPI_MCA_pml_ucx_devices", "any"}};
    }
    if (value_ == "ofi" && has("OMPI_MCA_mtl_ofi_priority")) {
      return {{"OMPI_MCA_pml", "cm"}, {"OMPI_MCA_mtl", "ofi"}};
    }
    return {};
  }

  Variables open_mpi_single_copy() const {
    if (has_smsc()) {
      if (value_ == "off") return {{"OMPI_MCA_smsc", "^cma,knem,xpmem"}};
      return has("OMPI_MCA_smsc_" + value_ + "_priority") ? Variables{{"OMPI_MCA_smsc", value_}}
                                                          : Variables{};
    }
    const std::string variable = "OMPI_MCA_btl_vader_single_copy_mechanism";
    const std::string wanted = value_ == "off" ? "none" : value_;
    if (!has(variable)) return {};
    for (const auto& [number, mechanism] : context_.catalogue.variables.at(variable).choices) {
      if (mechanism == wanted) return {{variable, wanted}};
    }
    return {};
  }

  // With no transport given, every path gets the setting, and the launch says which was used.
  Variables open_mpi() const {
    if (transport_ == "ucx") return ucx();
    if (transport_ == "ofi") return {};
    if (name_ == "single_copy") return open_mpi_single_copy();
    Variables variables =
        transport_.empty() && has("OMPI_MCA_pml_ucx_priority") ? ucx() : Variables{};
    if (name_ == "rails" || transport_ != "shm") {
      variables[name_ == "rails" ? "OMPI_MCA_btl_tcp_links" : "OMPI_MCA_btl_tcp_eager_limit"] =
          value_;
    }
    if (name_ == "eager_limit" && transport_ != "tcp") {
      variables["OMPI_MCA_btl_" + shared_btl() + "_eager_limit"] = value_;
    }
    return variables;
  }

  bool is_on_ucx() const {
    return transport_ == "ucx" ||
           (transport_ != "ofi" && context_.catalogue.device.starts_with("ch4:ucx"));
  }

  Variables mpich_transport() const {
    const std::string& device = context_.catalogue.device;
    if (!device.starts_with("ch4")) return {};
    if (value_ == "ucx" || value_ == "ofi") {
      return device.find(value_) == device.npos ? Variables{}
                                                : Variables{{"MPIR_CVAR_CH4_NETMOD", value_}};
    }
    Variables variables = is_on_ucx() ? ucx_transports() : Variables{};
    if (!is_on_ucx() && value_ == "tcp") {
      variables = with_loopback({{"FI_PROVIDER", "tcp"}}, {"FI_TCP_IFACE"});
    }
    variables["MPIR_CVAR_NOLOCAL"] = value_ == "tcp" ? "1" : "0";
    return variables;
  }

  // A build sends within a node through its network module, or through shared memory of its own.
  Variables mpich() const {
    if (!context_.catalogue.device.starts_with("ch4")) return {};
    Variables variables = is_on_ucx() ? ucx() : Variables{};
    const auto add = [&](const char* variable, const std::string& value) {
      if (has(variable)) variables[variable] = value;
    };
    if (name_ == "eager_limit" && !is_on_ucx()) add("MPIR_CVAR_CH4_OFI_EAGER_MAX_MSG_SIZE", value_);
    if (name_ == "eager_limit" && transport_ != "tcp") {
      constexpr std::int64_t line_bytes = 64;
      add("MPIR_CVAR_CH4_SHM_POSIX_IQUEUE_CELL_SIZE",
          std::to_string((std::stoll(value_) / line_bytes + 2) * line_bytes));
    }
    if (name_ == "rails" && !is_on_ucx()) add("MPIR_CVAR_CH4_OFI_MAX_NICS", value_);
    if (name_ == "single_copy" && (is_on_ucx() || value_ != "knem")) {
      add("MPIR_CVAR_CH4_CMA_ENABLE", value_ == "cma" ? "1" : "0");
      add("MPIR_CVAR_CH4_XPMEM_ENABLE", value_ == "xpmem" ? "1" : "0");
    }
    return variables;
  }

  Variables intel_mpi() const {
    if (name_ != "transport") return {};
    if (value_ == "tcp") {
      return with_loopback({{"I_MPI_FABRICS", "ofi"}, {"FI_PROVIDER", "tcp"}}, {"FI_TCP_IFACE"});
    }
    if (value_ == "ucx") return {{"I_MPI_FABRICS", "shm:ofi"}, {"FI_PROVIDER", "mlx"}};
    return {{"I_MPI_FABRICS", value_ == "shm" ? "shm" : "shm:ofi"}};
  }

  Variables cray_mpich() const {
    if (name_ == "eager_limit") return {{"FI_CXI_RDZV_THRESHOLD", value_}};
    if (name_ == "rails") return {{"MPICH_OFI_NUM_NICS", value_}};
    if (name_ != "single_copy" || value_ == "knem") return {};
    return {{"MPICH_SMP_SINGLE_COPY_MODE", value_ == "off" ? "NONE" : support::to_upper(value_)}};
  }

  std::string name_;
  std::string value_;
  const SettingContext& context_;
  std::string transport_;
};

}  // namespace

bool is_platform_file(const std::string& value) {
  return value.find_first_of("/.") != std::string::npos;
}

std::string portable_name(const std::string& text) {
  std::vector<std::string> names{"transport", "eager_limit", "single_copy",
                                 "rails",     "binding",     "channels"};
  for (const SimulationSetting& it : simulation_settings) names.emplace_back(it.name);
  if (std::ranges::count(names, normal_key(text)) > 0) return normal_key(text);
  throw InputError(fmt::format(
      "unknown setting \"{}\"; {} (a library's own variable needs its whole name: OMPI_MCA_*, "
      "MPIR_CVAR_*, I_MPI_*, MPICH_*, UCX_*, FI_* or NCCL_*)",
      text, support::suggest(text, names)));
}

std::vector<std::string> portable_values(const std::string& name, const std::string& text) {
  std::vector<std::string> values;
  for (const std::string& word : support::split(text, ',')) {
    if (support::to_lower(word) == library_default) {
      values.emplace_back(library_default);
    } else if (name == "transport") {
      values.push_back(
          one_of(word, {"shm", "tcp", "ucx", "ofi"}, {{"sm", "shm"}, {"libfabric", "ofi"}}));
    } else if (name == "single_copy") {
      values.push_back(one_of(word, {"off", "cma", "xpmem", "knem"},
                              {{"on", "cma"}, {"true", "cma"}, {"false", "off"}, {"none", "off"}}));
    } else if (name == "placement" || (name == "platform" && is_platform_file(word))) {
      values.push_back(word);
    } else if (name == "bandwidth") {
      values.push_back(fmt::format("{:g}GB/s", support::parse_bytes_per_second(word) / 1e9));
    } else if (name == "latency") {
      values.push_back(fmt::format("{}ns", support::parse_time_ns(word)));
    } else if (name == "platform") {
      values.push_back(
          one_of(word, {shipped_platforms.begin(), shipped_platforms.end()},
                 {{"fat_tree", "fattree"}, {"fat-tree", "fattree"}, {"fat tree", "fattree"}}));
    } else if (name == "binding") {
      values.push_back(one_of(word, {"core", "socket", "numa", "none"},
                              {{"cores", "core"}, {"package", "socket"}}));
    } else {
      const bool is_size = name == "eager_limit";
      for (const std::int64_t number :
           support::parse_values(word, is_size ? support::size_scale : support::integer_scale)) {
        support::require_within(number, 1,
                                is_size                   ? 1 << 30
                                : name == "machine_nodes" ? support::max_ranks
                                                          : 64);
        values.push_back(is_size ? support::format_size(number) : std::to_string(number));
        std::erase(values.back(), ' ');
      }
      support::require_case_limit(values.size());
    }
  }
  return values;
}

Refusal map_portable_setting(AppliedSetting& setting, const SettingContext& context) {
  const char* simulation_variable = simulation_variable_of(setting.name);
  if ((simulation_variable != nullptr) != context.catalogue.is_simulated()) {
    return simulation_variable != nullptr
               ? fmt::format("a real library has no {}; add `default` to its values to run it too",
                             setting.name)
               : fmt::format("a simulation has no {}", setting.name);
  }
  if (simulation_variable != nullptr) {
    setting.variables = {{simulation_variable, setting.value}};
    return std::nullopt;
  }
  if (setting.name == "binding") return std::nullopt;  // the launcher's job
  if (setting.name == "transport" && setting.value == "shm" && context.nodes > 1) {
    return "transport=shm cannot reach from one node to another";
  }
  const bool needs_module = setting.value == "xpmem" || setting.value == "knem";
  if (needs_module && !fs::exists("/dev/" + setting.value)) {
    return fmt::format("single_copy={0} needs /dev/{0}, which this machine lacks", setting.value);
  }
  setting.variables = setting.name == "channels" ? Variables{{"NCCL_MIN_NCHANNELS", setting.value},
                                                             {"NCCL_MAX_NCHANNELS", setting.value}}
                                                 : Mapper(setting, context).for_family();
  if (!setting.variables.empty()) return std::nullopt;
  return fmt::format("{} has no control for {}={} here", context.catalogue.library, setting.name,
                     setting.value);
}

}  // namespace collscope::config
