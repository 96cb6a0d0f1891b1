// Reads and writes MSCCL's XML. pugixml knows no entity definitions, so it expands none.
#include <algorithm>

#include <collscope/error.hpp>
#include <fmt/format.h>

#include "formats/exchange/msccl_program.hpp"
#include "formats/exchange/signature.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

#ifdef COLLSCOPE_HAS_PUGIXML
#include <pugixml.hpp>
#endif

namespace collscope::exchange {
namespace {

#ifdef COLLSCOPE_HAS_PUGIXML

// The verifier holds a value for every chunk, and touches those of every step.
constexpr Count most_chunks = 1 << 24;
constexpr Count most_moved_chunks = 1 << 27;

class MscclReader {
 public:
  MscclReader(const std::string& text, const std::string& source) : text_(text), source_(source) {}

  MscclProgram read() {
    pugi::xml_document document;
    const pugi::xml_parse_result result =
        document.load_buffer(text_.data(), text_.size(), pugi::parse_minimal, pugi::encoding_utf8);
    if (!result) {
      throw InputError(fmt::format("{}: the XML is cut short or damaged ({}); compile it again",
                                   place(result.offset), result.description()));
    }
    try {
      read_algorithm(node_ = document.document_element());
    } catch (const InputError& error) {
      throw InputError(
          fmt::format("{}: {}{}", place(node_.offset_debug()), context_, error.what()));
    }
    return std::move(program_);
  }

 private:
  std::string place(std::ptrdiff_t offset) const {
    const auto end = text_.begin() + std::clamp<std::ptrdiff_t>(offset, 0, std::ssize(text_));
    return fmt::format("{}:{}", source_, 1 + std::count(text_.begin(), end, '\n'));
  }

  std::string_view text_of(const char* attribute) const {
    const pugi::xml_attribute found = node_.attribute(attribute);
    if (found.empty()) throw InputError(fmt::format("<{}> lacks {}", node_.name(), attribute));
    return found.value();
  }

  template <class Parse>
  auto value_of(const char* attribute, Parse parse) const {
    const std::string_view text = text_of(attribute);
    return support::at_place(attribute, [&] { return parse(text); });
  }

  int number(const char* attribute, Count least, Count most) const {
    return value_of(attribute, [&](std::string_view text) {
      const Count value = support::parse_integer(text);
      support::require_within(value, least, most);
      return static_cast<int>(value);
    });
  }

  template <class Enum, class Names>
  Enum choice(const char* attribute, const Names& names) const {
    return value_of(attribute, [&](std::string_view text) {
      return static_cast<Enum>(support::parse_choice(text, {names.begin(), names.end()}));
    });
  }

  // In the order of their ids, which must count from 0.
  std::vector<pugi::xml_node> children(pugi::xml_node parent, const char* name, const char* id) {
    const auto all = parent.children(name);
    std::vector<pugi::xml_node> sorted(std::distance(all.begin(), all.end()));
    for (const pugi::xml_node child : all) {
      node_ = child;
      pugi::xml_node& slot = sorted[number(id, 0, std::ssize(sorted) - 1)];
      if (!slot.empty())
        throw InputError(fmt::format("two <{}> have {} {}", name, id, text_of(id)));
      slot = child;
    }
    return sorted;
  }

  void read_algorithm(pugi::xml_node root) {
    if (root.name() != std::string_view("algo"))
      throw InputError("this is no MSCCL program, which is an <algo>");
    program_ = {root.attribute("name").value(), value_of("coll", parse_collective),
                number("nchunksperloop", 1, most_chunks), number("inplace", 0, 1) == 1};
    if (!traits_of(program_.collective).is_in_nccl) {
      throw InputError(
          fmt::format("a program for {} cannot be proved", name_of(program_.collective)));
    }
    const int ranks = number("ngpus", 1, support::max_ranks);
    const auto gpus = root.children("gpu");
    if (const auto given = std::distance(gpus.begin(), gpus.end()); given != ranks) {
      throw InputError(fmt::format("ngpus is {}, and the file describes {}; compile it again",
                                   ranks, support::plural(given, "rank")));
    }
    if (has_blocks(program_.collective) && program_.chunks % ranks != 0) {
      throw InputError(fmt::format("{} chunks do not divide among {}", program_.chunks,
                                   support::plural(ranks, "rank")));
    }
    program_.ranks.resize(ranks);
    int rank = 0;
    for (const pugi::xml_node gpu : children(root, "gpu", "id")) read_rank(gpu, rank++);
  }

  void read_rank(pugi::xml_node gpu, int rank) {
    node_ = gpu;
    context_ = fmt::format("rank {}: ", rank);
    MscclRank& own = program_.ranks[rank];
    own.scratch_chunks = number("s_chunks", 0, most_chunks);
    if ((held_chunks_ += program_.chunks + own.scratch_chunks) > most_chunks) {
      throw InputError("the ranks together have over 2^24 chunks, the limit");
    }
    for (const pugi::xml_node tb : children(gpu, "tb", "id")) {
      node_ = tb;
      context_ = fmt::format("rank {}, tb {}: ", rank, own.blocks.size());
      ThreadBlock block{number("send", -1, program_.size() - 1),
                        number("recv", -1, program_.size() - 1), number("chan", 0, 1023)};
      for (const pugi::xml_node step : children(tb, "step", "s")) {
        node_ = step;
        context_ =
            fmt::format("rank {}, tb {}, step {}: ", rank, own.blocks.size(), block.steps.size());
        block.steps.push_back(read_step());
      }
      own.blocks.push_back(std::move(block));
    }
  }

  // An operand that the type ignores may describe the peer's buffers, or nothing.
  MscclStep read_step() {
    const auto address = [&](const char* buffer, const char* offset) {
      return Address{choice<Buffer>(buffer, msccl_buffer_names), number(offset, 0, most_chunks)};
    };
    MscclStep step{choice<MscclStep::Type>("type", msccl_step_names)};
    if (step.reads_source()) step.source = address("srcbuf", "srcoff");
    if (step.writes_target()) step.target = address("dstbuf", "dstoff");
    if (step.type != MscclStep::Type::nop) step.count = number("cnt", 1, most_chunks);
    if ((moved_chunks_ += step.count) > most_moved_chunks) {
      throw InputError("the steps together move over 2^27 chunks, the limit");
    }
    step.awaited_block = number("depid", -1, most_chunks);
    step.awaited_step = number("deps", step.awaited_block < 0 ? -1 : 0, most_chunks);
    step.is_awaited = number("hasdep", 0, 1) == 1;
    return step;
  }

  const std::string& text_;
  const std::string& source_;
  pugi::xml_node node_;
  std::string context_;
  MscclProgram program_;
  Count held_chunks_ = 0;
  Count moved_chunks_ = 0;
};

#endif

std::string step_xml(const MscclStep& step, std::size_t position) {
  const bool is_nop = step.type == MscclStep::Type::nop;
  // The runtimes check both operands against the buffers, used or not.
  const Address source = step.reads_source() ? step.source : step.target;
  const Address target = step.writes_target() ? step.target : step.source;
  const auto buffer = [&](Address it) {
    return is_nop ? "i" : msccl_buffer_names.at(static_cast<std::size_t>(it.buffer));
  };
  const auto offset = [&](Address it) -> Count { return is_nop ? -1 : it.offset; };
  return fmt::format(
      R"(      <step s="{}" type="{}" srcbuf="{}" srcoff="{}" dstbuf="{}" dstoff="{}" cnt="{}" depid="{}" deps="{}" hasdep="{:d}"/>)"
      "\n",
      position, msccl_step_names.at(static_cast<std::size_t>(step.type)), buffer(source),
      offset(source), buffer(target), offset(target), step.count, step.awaited_block,
      step.awaited_step, step.is_awaited);
}

}  // namespace

MscclProgram parse_msccl([[maybe_unused]] const std::string& text, const std::string& source) {
#ifdef COLLSCOPE_HAS_PUGIXML
  return MscclReader(text, source).read();
#else
  throw InputError(source +
                   " is XML, and this collscope was built without pugixml; install it and rebuild");
#endif
}

std::string to_xml(const MscclProgram& program, MscclDialect dialect) {
  const bool is_rccl = dialect == MscclDialect::rccl;
  std::string body;
  int channels = 1;
  for (int rank = 0; rank < program.size(); ++rank) {
    body +=
        fmt::format("  <gpu id=\"{}\" i_chunks=\"{}\" o_chunks=\"{}\" s_chunks=\"{}\">\n", rank,
                    program.chunks_in(Buffer::input, rank), program.chunks_in(Buffer::output, rank),
                    program.chunks_in(Buffer::scratch, rank));
    int id = 0;
    for (const auto& [send_peer, receive_peer, channel, steps] : program.ranks[rank].blocks) {
      channels = std::max(channels, channel + 1);
      body += fmt::format("    <tb id=\"{}\" send=\"{}\" recv=\"{}\" chan=\"{}\">\n", id++,
                          send_peer, receive_peer, channel);
      for (std::size_t i = 0; i < steps.size(); ++i) body += step_xml(steps[i], i);
      body += "    </tb>\n";
    }
    body += "  </gpu>\n";
  }
  const Collective collective = program.collective;
  const std::string_view coll = collective == Collective::bcast ? "broadcast"
                                : collective == Collective::reduce_scatter && is_rccl
                                    ? "reducescatter"
                                    : name_of(collective);
  return fmt::format(
      R"(<algo name="{}" proto="Simple" nchannels="{}" nchunksperloop="{}" ngpus="{}" coll="{}" inplace="{:d}"{} minBytes="0" maxBytes="{}">)"
      "\n  <!-- {} -->\n{}</algo>\n",
      program.name, channels, program.chunks, program.size(), coll, program.is_in_place,
      is_rccl ? fmt::format(R"( outofplace="{:d}")", !program.is_in_place) : "",
      is_rccl ? 0 : Count{1} << 40U, export_signature, body);
}

}  // namespace collscope::exchange
