// Reads SLURM's topology.yaml.
#include <algorithm>
#include <sstream>

#include <collscope/error.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/text.hpp"
#include "support/units.hpp"
#include "topology/slurm_topology.hpp"

#ifdef COLLSCOPE_HAS_YAML_CPP
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>
#endif

namespace collscope::topology {

#ifdef COLLSCOPE_HAS_YAML_CPP
namespace {

using YAML::Node;

class YamlReader {
 public:
  explicit YamlReader(std::string source) : source_(std::move(source)) {}

  Topology read(const Node& root, const std::string& name) {
    if (!root.IsSequence() || root.size() == 0) {
      refuse(root, "expected a list whose entries start with \"- topology: NAME\"");
    }
    const Node chosen = choose(root, name);
    check_keys(chosen, {"topology", "cluster_default", "enable_one_node_select", "tree", "block",
                        "ring", "torus3d", "flat"});
    const std::string kind = kind_of(chosen);
    if (kind == "flat") {
      refuse(chosen, fmt::format("topology {} is flat, which says nothing of the network; {}",
                                 name_in(chosen, "topology"),
                                 root.size() > 1 ? how_to_choose(root) : "give --groups"));
    }
    if (kind == "tree") read_tree(chosen[kind]);
    if (kind == "block") read_blocks(chosen[kind]);
    if (kind == "ring") read_rings(chosen[kind]);
    if (kind == "torus3d") read_tori(chosen[kind]);
    Topology topology = topology_.finish(source_, account_);
    if (name.empty() && root.size() > 1) {
      topology.notes.push_back(fmt::format("took {}, the cluster's default; {}",
                                           name_in(chosen, "topology"), how_to_choose(root)));
    }
    return topology;
  }

 private:
  std::string place_of(const Node& node) const {
    return fmt::format("{}:{}", source_, std::max(node.Mark().line, 0) + 1);
  }

  [[noreturn]] void refuse(const Node& node, std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", place_of(node), cause));
  }

  static bool has(const Node& map, const std::string& key) {
    return map[key] && !map[key].IsNull();
  }

  // SLURM ignores an unknown key, so it is not an error here, but it may be a typing mistake.
  void check_keys(const Node& map, const std::vector<std::string>& known) {
    if (!map.IsMap()) refuse(map, fmt::format("expected keys such as \"{}:\"", known.front()));
    std::set<std::string> seen;
    for (const auto& entry : map) {
      const std::string& key = entry.first.Scalar();
      if (!seen.insert(key).second) {
        refuse(entry.first, key + " is given twice; start a new entry with \"- \"");
      }
      if (std::ranges::count(known, key) > 0) continue;
      account_.leave_out(fmt::format("unknown key {}; {}", key, support::suggest(key, known)),
                         place_of(entry.first));
    }
  }

  std::string name_in(const Node& map, const std::string& key) const {
    if (!map.IsMap() || !has(map, key) || map[key].Scalar().empty()) {
      refuse(map, fmt::format("the entry has no name; add \"{}: NAME\"", key));
    }
    return map[key].Scalar();
  }

  std::string host_list_in(const Node& map, const std::string& key) const {
    if (!has(map, key)) return "";
    if (!map[key].IsScalar()) refuse(map[key], key + " must be one host list, such as n[1-4],n7");
    return map[key].Scalar();
  }

  bool is_true(const Node& map, const std::string& key) const {
    bool value = false;
    if (has(map, key) && !YAML::convert<bool>::decode(map[key], value)) {
      refuse(map[key], key + " must be true or false");
    }
    return value;
  }

  // Visits the entries of the list under `key`, whose keys should be among `known`.
  template <class Visit>
  void for_each_entry(const Node& map, const std::string& key,
                      const std::vector<std::string>& known, Visit visit) {
    if (!map[key] || !map[key].IsSequence()) {
      refuse(map, fmt::format("expected \"{}:\" with a list of entries", key));
    }
    for (const Node& entry : map[key]) {
      check_keys(entry, known);
      visit(entry);
      account_.use();
    }
  }

  std::vector<std::string> names_in(const Node& root) const {
    std::vector<std::string> names;
    for (const Node& entry : root) {
      const std::string name = name_in(entry, "topology");
      if (std::ranges::count(names, name) > 0) refuse(entry, name + " appears twice; rename one");
      names.push_back(name);
    }
    return names;
  }

  std::string how_to_choose(const Node& root) const {
    return fmt::format("--topology {}:NAME chooses among {}", source_,
                       fmt::join(names_in(root), ", "));
  }

  Node choose(const Node& root, const std::string& name) const {
    const std::vector<std::string> names = names_in(root);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (name.empty() ? is_true(root[i], "cluster_default") : names[i] == name) return root[i];
    }
    if (!name.empty()) {
      throw InputError(
          fmt::format("{} has no topology {}; {}", source_, name, support::suggest(name, names)));
    }
    if (names.size() == 1) return root[0];
    refuse(root[1], "there are several topologies and none has \"cluster_default: true\"; " +
                        how_to_choose(root));
  }

  // A file that SLURM wrote also lists the other kinds of topology, as empty or false.
  std::string kind_of(const Node& topology) const {
    std::vector<std::string> kinds;
    for (const char* kind : {"tree", "block", "ring", "torus3d"}) {
      if (has(topology, kind) && (topology[kind].IsScalar() || topology[kind].size() > 0)) {
        kinds.emplace_back(kind);
      }
    }
    if (has(topology, "flat") && (topology["flat"].IsMap() || is_true(topology, "flat"))) {
      kinds.emplace_back("flat");
    }
    if (kinds.size() != 1) {
      refuse(topology, "a topology needs exactly one of tree, block, ring, torus3d and flat");
    }
    return kinds.front();
  }

  void add_switch(const Node& entry, const std::string& key, const std::string& children) {
    const std::string name = name_in(entry, key);
    const std::string hosts = host_list_in(entry, "nodes");
    support::at_place(place_of(entry),
                      [&] { topology_.add_switch(name, hosts, children, place_of(entry)); });
  }

  void read_tree(const Node& tree) {
    check_keys(tree, {"switches"});
    for_each_entry(tree, "switches", {"switch", "nodes", "children"}, [&](const Node& entry) {
      add_switch(entry, "switch", host_list_in(entry, "children"));
    });
  }

  void read_blocks(const Node& block) {
    check_keys(block, {"blocks", "block_sizes"});
    if (has(block, "block_sizes") && block["block_sizes"].size() > 1) {
      account_.leave_out(larger_blocks, place_of(block["block_sizes"]));
    }
    for_each_entry(block, "blocks", {"block", "nodes"},
                   [&](const Node& entry) { add_switch(entry, "block", ""); });
  }

  void read_rings(const Node& ring) {
    check_keys(ring, {"rings"});
    for_each_entry(ring, "rings", {"ring", "nodes"}, [&](const Node& entry) {
      const std::string name = name_in(entry, "ring");
      const std::string hosts = host_list_in(entry, "nodes");
      support::at_place(place_of(entry), [&] { topology_.add_ring(name, hosts); });
    });
  }

  // An axis that is not given is 0.
  std::vector<int> triple_in(const Node& map, const std::string& key, int least) {
    const Node triple = has(map, key) ? map[key] : Node(YAML::NodeType::Map);
    check_keys(triple, {"x", "y", "z"});
    std::vector<int> values;
    for (const char* axis : {"x", "y", "z"}) {
      support::at_place(fmt::format("{}: {} of {}", place_of(map), axis, key), [&] {
        const std::int64_t value =
            has(triple, axis) ? support::parse_integer(triple[axis].Scalar()) : 0;
        support::require_within(value, least, support::max_ranks);
        values.push_back(static_cast<int>(value));
      });
    }
    return values;
  }

  void add_region(const std::string& torus, const Node& region, const std::vector<int>& corner,
                  const std::vector<int>& sides) {
    const std::string hosts = host_list_in(region, "nodes");
    support::at_place(place_of(region), [&] { topology_.add_region(torus, corner, sides, hosts); });
  }

  // Placements are the shapes that jobs may get, and do not change the links.
  void read_tori(const Node& torus3d) {
    check_keys(torus3d, {"toruses"});
    const std::vector<std::string> keys{"name", "dims", "nodes", "regions", "placements"};
    for_each_entry(torus3d, "toruses", keys, [&](const Node& torus) {
      const std::string name = name_in(torus, "name");
      const std::vector<int> sides = triple_in(torus, "dims", 1);
      support::at_place(place_of(torus), [&] { topology_.add_torus(name, sides); });
      if (!host_list_in(torus, "nodes").empty()) add_region(name, torus, {0, 0, 0}, sides);
      if (!has(torus, "regions")) return;
      for_each_entry(torus, "regions", {"anchor", "dims", "nodes"}, [&](const Node& region) {
        const std::vector<int> corner = triple_in(region, "anchor", 0);
        add_region(name, region, corner, triple_in(region, "dims", 1));
      });
    });
  }

  std::string source_;
  SlurmTopology topology_;
  support::Account account_{"item"};
};

class SecondDocumentRefuser : public YAML::EventHandler {
  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  using Style = YAML::EmitterStyle::value;

  void OnDocumentStart(Mark mark) override {
    if (++documents_ > 1)
      throw YAML::Exception(mark, "the list of topologies ends before this line");
  }
  void OnDocumentEnd() override {}
  void OnNull(Mark, YAML::anchor_t) override {}
  void OnAlias(Mark, YAML::anchor_t) override {}
  void OnScalar(Mark, Text, YAML::anchor_t, Text) override {}
  void OnSequenceStart(Mark, Text, YAML::anchor_t, Style) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark, Text, YAML::anchor_t, Style) override {}
  void OnMapEnd() override {}

  int documents_ = 0;
};

// YAML::Load stops in silence after one document, and YAML::LoadAll never ends on a stray comma.
void require_one_document(const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  SecondDocumentRefuser refuser;
  if (parser.HandleNextDocument(refuser)) parser.HandleNextDocument(refuser);
}

}  // namespace

Topology parse_slurm_yaml(const std::string& text, const std::string& source,
                          const std::string& name) try {
  require_one_document(text);
  return YamlReader(source).read(YAML::Load(text), name);
} catch (const YAML::Exception& error) {
  throw InputError(fmt::format(
      "{}:{}: it cannot be read as YAML: {}; check the indentation and the brackets there", source,
      std::max(error.mark.line, 0) + 1, error.msg));
}

#else

Topology parse_slurm_yaml(const std::string& /*text*/, const std::string& source,
                          const std::string& /*name*/) {
  throw InputError(fmt::format(
      "{} is a topology.yaml, and this collscope was built without yaml-cpp; build it with that "
      "library, or give --topology the output of `scontrol show topology`",
      source));
}

#endif

}  // namespace collscope::topology
