#include "schedule/verify/data_flow.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace collscope {
namespace {

// Finished content: the reduction over all ranks, or any item of a collective that only moves
// data. Forgetting how it was bracketed lets neighbouring results merge into one run.
constexpr ExpressionId finished = -2;

// Calls `visit` for the pieces into which two lists of equal length cut each other.
template <class Visit>
void zip(const std::vector<Content>& as, const std::vector<Content>& bs, Visit visit) {
  Content a;
  Content b;
  for (auto next_a = as.begin(), next_b = bs.begin(); a.count > 0 || next_a != as.end();) {
    if (a.count == 0) a = *next_a++;
    if (b.count == 0) b = *next_b++;
    const Count count = std::min(a.count, b.count);
    visit(a, b, count);
    for (Content* content : {&a, &b}) {
      content->count -= count;
      content->item += count;
    }
  }
}

// Whether an item is a position in the concatenation of all ranks' inputs.
bool numbers_inputs_in_turn(Collective collective) {
  const Collective base = base_of(collective);
  return base == Collective::allgather || base == Collective::gather ||
         base == Collective::alltoall;
}

}  // namespace

DataFlow::DataFlow(const Problem& problem, Claims claims)
    : problem_(problem),
      claims_(claims),
      blocks_(problem.blocks({Buffer::input, 0, problem.count})),
      memory_(problem.ranks),
      expressions_(problem.ranks) {
  const bool combines =
      is_scan(problem.collective) || (reduces(problem.collective) && problem.ranks > 1);
  Count item = 0;
  for (int rank = 0; rank < problem.ranks; ++rank) {
    const Range input = layout_of(problem, rank).input;
    memory(rank, input.buffer)
        .write(input.offset, Content{input.count, item, combines ? rank : finished});
    first_items_.push_back(item);
    if (numbers_inputs_in_turn(problem.collective)) item += input.count;
    if (!problem.pair_counts.empty()) rows_.push_back(sent_blocks(problem, rank, input));
  }
}

SymbolicMemory& DataFlow::memory(int rank, Buffer buffer) {
  return memory_[rank][static_cast<std::size_t>(buffer)];
}

void DataFlow::read(int rank, const Range& range, std::vector<Content>& into) {
  into.clear();
  memory(rank, range.buffer).read(range.offset, range.count, into);
  Count offset = 0;
  for (const Content& content : into) {
    if (content.expression == undefined) {
      throw Flaw(fmt::format("reads {}, which is uninitialised",
                             collscope::describe(range.slice(offset, content.count))));
    }
    offset += content.count;
  }
}

void DataFlow::require_defined(int rank, const Range& range) {
  read(rank, range, left_);
}

void DataFlow::transfer(int sender, const Range& from, int receiver, const Range& to) {
  read(sender, from, left_);
  memory(receiver, to.buffer).write(to.offset, left_);
}

void DataFlow::reduce(int rank, const Operation& operation) {
  read(rank, operation.source(), left_);
  read(rank, operation.right.range(operation.count), right_);
  combined_.clear();
  Count done = 0;
  zip(left_, right_, [&](const Content& left, const Content& right, Count count) {
    try {
      combined_.push_back({count, left.item, combine(left, right, count)});
    } catch (const Flaw& flaw) {
      throw Flaw(fmt::format("the reduction into {} {}",
                             collscope::describe(operation.target().slice(done, count)),
                             flaw.what()));
    }
    done += count;
  });
  memory(rank, operation.to.buffer).write(operation.to.offset, combined_);
}

ExpressionId DataFlow::combine(const Content& left, const Content& right, Count count) {
  if (!reduces(problem_.collective)) throw Flaw("is in a collective that reduces nothing");
  if (left.item != right.item) {
    throw Flaw(fmt::format("combines element {} with element {}", left.item, right.item));
  }
  if (left.expression == finished || right.expression == finished) {
    throw Flaw("adds to a finished result, and so counts a rank twice");
  }
  const std::optional<ExpressionId> id = expressions_.combine(left.expression, right.expression);
  if (!id) {
    throw Flaw(fmt::format("counts rank {} twice",
                           expressions_.shared_rank(left.expression, right.expression)));
  }
  if (claims_.keeps_rank_order && !expressions_.is_in_rank_order(*id)) {
    throw Flaw(fmt::format("puts {} on the left of {}, which breaks rank order",
                           expressions_.describe(left.expression),
                           expressions_.describe(right.expression)));
  }
  if (!expressions_.has_all_ranks(*id) || is_scan(problem_.collective)) return *id;
  if (claims_.same_bits) note_result({count, left.item, *id});
  return finished;
}

void DataFlow::note_result(const Content& result) {
  earlier_.clear();
  results_.read(result.item, result.count, earlier_);
  for (const Content& other : earlier_) {
    if (other.expression != undefined && other.expression != result.expression) {
      throw Flaw("orders or brackets the operands unlike another rank, so their bits can differ");
    }
  }
  results_.write(result.item, result);
}

std::vector<Content> DataFlow::expected_output(int rank) const {
  const Range output = layout_of(problem_, rank).output;
  const Range own = blocks_[rank];
  if (output.empty()) return {};
  switch (base_of(problem_.collective)) {
    case Collective::alltoall: {
      std::vector<Content> blocks;
      for (int source = 0; source < problem_.ranks; ++source) {
        const Range sent =
            rows_.empty() ? block_sent(problem_, blocks_, source, rank) : rows_[source][rank];
        if (!sent.empty())
          blocks.push_back({sent.count, first_items_[source] + sent.offset, finished});
      }
      return blocks;
    }
    case Collective::reduce_scatter:
    case Collective::scatter:
      return {{own.count, own.offset, finished}};
    default:
      return {{output.count, 0, finished}};
  }
}

std::string DataFlow::describe(const Content& content) const {
  if (content.expression == undefined) return "nothing";
  if (reduces(problem_.collective)) {
    return fmt::format(
        "element {} of {}", content.item,
        content.expression == finished ? "all ranks" : expressions_.describe(content.expression));
  }
  if (!numbers_inputs_in_turn(problem_.collective))
    return fmt::format("element {} of the root", content.item);
  const auto first = std::ranges::upper_bound(first_items_, content.item) - 1;
  return fmt::format("element {} of rank {}", content.item - *first, first - first_items_.begin());
}

// MPI leaves the first rank's output of an exscan undefined. The libraries do not touch it, and
// programs rely on that.
std::optional<DataFlow::WrongOutput> DataFlow::check_prefix(int rank, const Range& output) const {
  const int end = problem_.collective == Collective::scan ? rank + 1 : rank;
  Count done = 0;
  for (const Content& held : left_) {
    const bool is_right = end == 0 && !problem_.in_place
                              ? held.expression == undefined
                              : held.expression != undefined && held.item == done &&
                                    expressions_.has_first_ranks(held.expression, std::max(end, 1));
    if (!is_right) {
      return WrongOutput{
          output.slice(done, held.count),
          fmt::format("starts with {} instead of {}", describe(held),
                      end == 0 ? "what it held before"
                               : fmt::format("element {} of ranks 0-{}", done, end - 1))};
    }
    done += held.count;
  }
  return std::nullopt;
}

std::optional<DataFlow::WrongOutput> DataFlow::check_output(int rank) {
  const Range output = layout_of(problem_, rank).output;
  left_.clear();
  memory(rank, output.buffer).read(output.offset, output.count, left_);
  if (is_scan(problem_.collective)) return check_prefix(rank, output);
  std::optional<WrongOutput> wrong;
  Count done = 0;
  zip(left_, expected_output(rank), [&](const Content& held, const Content& due, Count count) {
    if (!wrong && (held.expression != due.expression || held.item != due.item)) {
      wrong = {output.slice(done, count),
               fmt::format("starts with {} instead of {}", describe(held), describe(due))};
    }
    done += count;
  });
  return wrong;
}

}  // namespace collscope
