#include "config/site_keys.hpp"

#include <algorithm>
#include <functional>

#include "config/command_template.hpp"
#include "config/value.hpp"
#include "host/environment.hpp"
#include "support/host_list.hpp"
#include "support/text.hpp"

namespace collscope::config {
namespace {

// `${NAME}` and `${NAME:-otherwise}`, so that private values can stay out of the file.
std::string expand_variables(std::string text) {
  if (std::ranges::count(text, '$') > 1000)
    throw InputError("a value has more than 1000 variables, the limit");
  for (auto at = text.find("${"); at != std::string::npos; at = text.find("${", at)) {
    const auto close = text.find('}', at);
    if (close == std::string::npos) throw InputError("a ${ has no closing brace");
    const std::string inside = text.substr(at + 2, close - at - 2);
    const auto otherwise = inside.find(":-");
    const std::string name = inside.substr(0, otherwise);
    std::optional<std::string> value = host::environment_variable(name.c_str());
    if (value.value_or("").empty() && otherwise != std::string::npos) {
      value = inside.substr(otherwise + 2);
    }
    if (!value) {
      throw InputError(fmt::format("{0} is not set; export it, or write ${{{0}:-VALUE}}", name));
    }
    text.replace(at, close + 1 - at, *value);
    at += value->size();
  }
  return text;
}

std::string expanded_text(const support::Json& value) {
  return value.is_null() ? "" : expand_variables(scalar_text(value));
}

// The message already has its place.
class PlacedError : public InputError {
 public:
  using InputError::InputError;
};

class SiteReader {
 public:
  SiteReader(const Document& document, fs::path directory)
      : document_(document), directory_(std::move(directory)) {}

  void read(SiteConfig& p) {
    Keys keys{
        {"$schema", ignore},
        {"inherits", ignore},
        {"description", ignore},
        {"version", ignore},
        {"name", text(p.name)},
        {"untested", flag(p.untested)},
        {"account", text(p.account)},
        {"needs_account", flag(p.needs_account)},
        {"partition", text(p.partition)},
        {"qos", text(p.qos)},
        {"sbatch_flags", list(p.submit_flags)},
        {"submit_flags", list(p.submit_flags)},
        {"scheduler",
         [&](const support::Json& it) { p.scheduler = support::to_lower(expanded_text(it)); }},
        {"launchers", named(p.launchers, &SiteReader::launcher_keys)},
        {"schedulers", named(p.schedulers, &SiteReader::scheduler_keys)},
        {"network", table(p.network, support::expand_host_list)},
        {"libraries", named(p.libraries, &SiteReader::library_keys)},
        {"partitions", named(p.partitions, &SiteReader::partition_keys)}};
    keys.merge(launch_keys(p.common));
    keys.merge(shape_keys(p.shape));
    read_object(document_.root, keys);
  }

 private:
  using Read = std::function<void(const support::Json&)>;
  using Keys = std::map<std::string, Read>;

  static void ignore(const support::Json& /*value*/) {}
  static Read text(std::string& field) {
    return [&](const support::Json& value) { field = expanded_text(value); };
  }
  static Read flag(bool& field) {
    return [&](const support::Json& value) {
      field = !value.is_null() && parse_boolean(expanded_text(value));
    };
  }
  static Read number(int& field) {
    return [&](const support::Json& value) {
      field = value.is_null()
                  ? 0
                  : static_cast<int>(read_integer(expanded_text(value), 0, support::max_ranks));
    };
  }
  // One string stands for its words.
  static Read list(std::vector<std::string>& field) {
    return [&](const support::Json& value) {
      field =
          value.is_array() ? std::vector<std::string>{} : support::split(expanded_text(value), ' ');
      for (const support::Json& item : value.is_array() ? value : support::Json::array()) {
        field.push_back(expanded_text(item));
      }
      std::erase(field, "");
    };
  }
  Read program(std::string& field) const {
    return [&](const support::Json& value) {
      field = expanded_text(value);
      if (field.find('/') != std::string::npos) {
        field = (directory_ / field).lexically_normal().string();
      }
    };
  }

  Read table(std::map<std::string, std::string>& field,
             const std::function<void(const std::string&)>& check = {}) {
    return [&, check](const support::Json& object) {
      if (object.is_null()) return field.clear();
      for_each_key(object, [&](const std::string& key, const support::Json& value) {
        field[key] = expanded_text(value);
        if (check) check(field[key]);
        if (value.is_null()) field.erase(key);
      });
    };
  }

  // The items that this file names come first, in its order.
  template <class Item>
  Read named(std::vector<Item>& items, Keys (SiteReader::*keys_of)(Item&)) {
    return [&, keys_of](const support::Json& object) {
      if (object.is_null()) return items.clear();
      std::vector<Item> own;
      for_each_key(object, [&](const std::string& name, const support::Json& value) {
        const auto inherited = std::ranges::find(items, name, &Item::name);
        Item item = inherited == items.end() ? Item{} : *inherited;
        if (inherited != items.end()) items.erase(inherited);
        if (value.is_null()) return;
        item.name = name;
        read_object(value, (this->*keys_of)(item));
        own.push_back(std::move(item));
      });
      items.insert(items.begin(), own.begin(), own.end());
    };
  }

  Keys launch_keys(LibraryConfig& l) {
    return {{"launcher", program(l.launcher)},
            {"plugin", text(l.plugin)},
            {"launcher_flags", list(l.launcher_flags)},
            {"modules", list(l.modules)},
            {"environment", table(l.environment)}};
  }
  static Read templates(std::vector<std::string>& field, const char* names) {
    return [&field, names](const support::Json& value) {
      // Cut into words, one text would keep a flag whose value is left out.
      list(field)(value.is_string() ? support::Json::array({value}) : value);
      for (const std::string& pattern : field) check_template(pattern, support::split(names, ' '));
    };
  }

  static Read expression(std::string& field) {
    return [&](const support::Json& value) {
      field = expanded_text(value);
      try {
        search_lines(field, "");
      } catch (const std::runtime_error& error) {
        throw InputError(fmt::format("it is no regular expression: {}", error.what()));
      }
    };
  }

  Keys launcher_keys(LauncherConfig& l) {
    return {{"description", ignore},
            {"untested", flag(l.untested)},
            {"program", program(l.program)},
            {"needs_allocation", flag(l.needs_allocation)},
            {"recognised_by", list(l.recognised_by)},
            {"arguments", templates(l.arguments, launcher_fields)},
            {"environment", templates(l.environment, launcher_fields)},
            {"bindings", table(l.bindings)},
            {"binding_variables", list(l.binding_variables)}};
  }

  Keys scheduler_keys(SchedulerConfig& s) {
    return {{"description", ignore},
            {"untested", flag(s.untested)},
            {"job_variable", text(s.job_variable)},
            {"host_file_variable", text(s.host_file_variable)},
            {"lists_launch_node", flag(s.lists_launch_node)},
            {"list_hosts", list(s.list_hosts)},
            {"directive", text(s.directive)},
            {"extension", text(s.extension)},
            {"options", templates(s.options, job_fields)},
            {"after",
             [&](const support::Json& value) {
               s.after = expanded_text(value);
               check_template(s.after, {"job"});
             }},
            {"submit", templates(s.submit, command_fields)},
            {"test", templates(s.test, command_fields)},
            {"status", templates(s.status, command_fields)},
            {"job_id", expression(s.job_id)},
            {"state", expression(s.state)},
            {"forgotten", expression(s.forgotten)},
            {"states", table(s.states)}};
  }

  Keys library_keys(LibraryConfig& l) {
    Keys keys = launch_keys(l);
    keys["runner"] = program(l.runner);
    return keys;
  }
  static Keys shape_keys(NodeShape& s) {
    return {{"cores_per_node", number(s.cores_per_node)},
            {"gpus_per_node", number(s.gpus_per_node)},
            {"binding", [&](const support::Json& value) {
               s.binding = support::to_lower(expanded_text(value));
               // srun's own forms, such as map_cpu:1,9, have a colon.
               if (!s.binding.empty() && s.binding.find(':') == std::string::npos) {
                 support::parse_choice(s.binding, {"core", "socket", "numa", "none"});
               }
             }}};
  }
  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): `named` takes a member
  Keys limit_keys(JobLimits& l) {
    return {{"min_nodes", number(l.min_nodes)},
            {"max_nodes", number(l.max_nodes)},
            {"max_time", [&](const support::Json& value) {
               l.max_time_ns = value.is_null() ? 0 : read_duration_ns(expanded_text(value));
             }}};
  }
  Keys partition_keys(Partition& p) {
    Keys keys{{"qos", named(p.qos, &SiteReader::limit_keys)},
              {"submit_flags", list(p.submit_flags)},
              {"sbatch_flags", list(p.submit_flags)}};
    keys.merge(limit_keys(p));
    keys.merge(shape_keys(p.shape));
    return keys;
  }

  void read_object(const support::Json& object, const Keys& keys) {
    for_each_key(object, [&](const std::string& key, const support::Json& value) {
      const auto known = keys.find(normal_key(key));
      if (known != keys.end()) return known->second(value);
      std::vector<std::string> names;
      for (const auto& [name, unused] : keys) names.push_back(name);
      throw InputError(fmt::format("unknown key \"{}\"; {}", key, support::suggest(key, names)));
    });
  }

  void for_each_key(const support::Json& object,
                    const std::function<void(const std::string&, const support::Json&)>& visit) {
    if (!object.is_object()) throw InputError(R"(expected an object, such as {"name": ...})");
    const std::string outer = path_;
    for (const auto& [key, value] : object.items()) {
      path_ = (outer.empty() ? "" : outer + ".") + normal_key(key);
      try {
        visit(std::string(support::trim(key)), value);
      } catch (const PlacedError&) {
        throw;
      } catch (const InputError& error) {
        throw PlacedError(fmt::format("{}: {}", document_.place_of(path_), error.what()));
      }
    }
    path_ = outer;
  }

  const Document& document_;
  fs::path directory_;
  std::string path_;
};

}  // namespace

void read_site_keys(const Document& document, const fs::path& directory, SiteConfig& config) {
  SiteReader(document, directory).read(config);
}

}  // namespace collscope::config
