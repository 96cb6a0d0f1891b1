// Reads the description of a model.
#include "config/document.hpp"
#include "formats/traces/transformer.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace collscope::traces {
namespace {

using ModelKeys = std::map<std::string, std::function<void(const std::string&)>>;

ModelKeys keys_of(Model& m) {
  const auto whole = [](Count& field, Count least, Count most) {
    return [&field, least, most](const std::string& text) {
      support::require_within(field = support::parse_integer(text), least, most);
    };
  };
  const auto flag = [](bool& field) {
    return [&field](const std::string& text) {
      field = support::parse_choice(text, {"false", "true"}) == 1;
    };
  };
  return {{"version", [](const std::string& /*text*/) {}},
          {"name", [&](const std::string& text) { m.name = text; }},
          {"layers", whole(m.layers, 1, 1024)},
          {"hidden", whole(m.hidden, 1, 1 << 16)},
          {"heads", whole(m.heads, 1, 1024)},
          {"kv_heads", whole(m.kv_heads, 1, 1024)},
          {"ffn", whole(m.ffn, 1, 1 << 18)},
          {"vocabulary", whole(m.vocabulary, 1, 1 << 21)},
          {"sequence", whole(m.sequence, 1, 1 << 21)},
          {"experts", whole(m.experts, 0, 1024)},
          {"experts_per_token", whole(m.experts_per_token, 1, 64)},
          {"data", whole(m.data, 1, support::max_ranks)},
          {"tensor", whole(m.tensor, 1, 1024)},
          {"pipeline", whole(m.pipeline, 1, 1024)},
          {"expert", whole(m.expert, 1, 1024)},
          {"sharded", flag(m.sharded)},
          {"sequence_parallel", flag(m.sequence_parallel)},
          {"micro_batch", whole(m.micro_batch, 1, 1024)},
          {"micro_batches", whole(m.micro_batches, 1, 1024)},
          {"bucket",
           [&](const std::string& text) {
             support::require_within(m.bucket_bytes = support::parse_size_bytes(text), 1 << 16,
                                     Count{1} << 40U);
           }},
          {"datatype", [&](const std::string& text) { m.datatype = parse_datatype(text); }},
          {"tflops", [&](const std::string& text) {
             if (!((m.tflops = support::parse_real(text)) >= 0.001))
               throw InputError("it must be at least 0.001");
           }}};
}

void check_model(const Model& m) {
  if (m.layers == 0 || m.hidden == 0 || m.ffn == 0)
    throw InputError("a model needs layers, hidden and ffn");
  const auto divides = [](const char* part, Count parts, const char* whole, Count count) {
    if (count % parts != 0)
      throw InputError(
          fmt::format("{} is {}, which does not divide {}, {}", part, parts, whole, count));
  };
  divides("pipeline", m.pipeline, "layers", m.layers);
  divides("tensor", m.tensor, "heads", m.heads);
  divides("expert", m.expert, "data", m.data);
  divides("expert", m.expert, "experts", std::max<Count>(m.experts, 1));
  workload::require_group_limit(m.data * m.tensor * m.pipeline, m.data);
}

}  // namespace

Model read_model(const std::string& text, const fs::path& file,
                 const std::vector<std::string>& changes, int ranks) {
  Model model{file.stem()};
  const ModelKeys keys = keys_of(model);
  std::vector<std::string> names;
  for (const auto& [name, read] : keys) names.push_back(name);
  const auto set = [&](const std::string& place, const std::string& key, const std::string& value) {
    support::at_place(place, [&] {
      if (!keys.contains(key)) throw InputError("unknown key; " + support::suggest(key, names));
      keys.at(key)(value);
    });
  };
  const config::Document document = config::parse_document(text, file);
  document.require_version(1);
  for (const auto& [key, value] : document.root.items()) {
    set(document.place_of(config::normal_key(key)), config::normal_key(key),
        value.is_string() ? value.get<std::string>() : value.dump());
  }
  for (const std::string& change : changes) {
    const auto equals = change.find('=');
    set("--set " + change, config::normal_key(change.substr(0, equals)),
        equals == std::string::npos ? "true" : change.substr(equals + 1));
  }
  const Count replica = model.tensor * model.pipeline;
  if (ranks % replica != 0) {
    throw InputError(fmt::format("tensor times pipeline is {}, which does not divide {}; see --set",
                                 replica, support::plural(ranks, "rank")));
  }
  if (ranks > 0) model.data = ranks / replica;
  if (model.kv_heads == 0) model.kv_heads = model.heads;
  check_model(model);
  return model;
}

}  // namespace collscope::traces
