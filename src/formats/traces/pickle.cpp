// The opcodes are those that Python's pickletools documents. A container may be filled after others
// refer to it, so the values are first built as a graph and then copied into a tree.
#include "formats/traces/pickle.hpp"

#include <bit>
#include <deque>
#include <map>

namespace collscope::traces {
namespace {

using nlohmann::json;

class PickleParser {
 public:
  PickleParser(std::string_view bytes, std::string_view skipped_key, std::int64_t limit_bytes)
      : bytes_(bytes), skipped_key_(skipped_key), limit_bytes_(limit_bytes) {}

  json parse() {
    std::size_t start = 0;
    try {
      for (unsigned opcode = 0; start = at_, (opcode = take_number(1)) != '.';) {
        if (!read_scalar(opcode) && !read_container(opcode) && !read_bookkeeping(opcode))
          refuse(opcode);
      }
      if (stack_.size() != 1 || !marks_.empty()) fail();
      if (at_ < bytes_.size()) throw InputError("more follows its end; keep one pickle in a file");
    } catch (const InputError& error) {
      throw InputError(fmt::format("byte {} of the pickle: {}", start, error.what()));
    }
    return tree_of(stack_.back(), 0);
  }

 private:
  struct Node {
    /// A scalar, or an empty array or object.
    json value;
    /// The positions of an array's elements, or of an object's keys and values in turn.
    std::vector<std::uint32_t> items{};
  };

  bool read_scalar(unsigned opcode) {
    switch (opcode) {
      case 'N':
        return push(nullptr);  // NONE
      case 0x88:
        return push(true);  // NEWTRUE
      case 0x89:
        return push(false);  // NEWFALSE
      case 'K':
        return push(take_number(1));  // BININT1
      case 'M':
        return push(take_number(2));  // BININT2
      case 'J':
        return push(take_signed(4));  // BININT
      case 0x8a:
        return push(take_signed(take_number(1)));  // LONG1
      case 'G':
        return push(take_float());  // BINFLOAT
      case 0x8c:
      case 'U':
      case 'C':
        return push(take(take_number(1)));  // short strings and bytes
      case 'X':
      case 'T':
      case 'B':
        return push(take(take_number(4)));  // longer ones
      default:
        return false;
    }
  }

  bool read_container(unsigned opcode) {
    switch (opcode) {
      case '}':
        return push(json::object());  // EMPTY_DICT
      case ']':
      case ')':
        return push(json::array());  // EMPTY_LIST, EMPTY_TUPLE
      case 't':
      case 'l':
        return gather(since_mark());  // TUPLE, LIST
      case 0x85:
      case 0x86:
      case 0x87:
        return gather(opcode - 0x84);  // TUPLE1 to TUPLE3
      case 'a':
        return fill(1, false);  // APPEND
      case 'e':
        return fill(since_mark(), false);  // APPENDS
      case 's':
        return fill(2, true);  // SETITEM
      case 'u':
        return fill(since_mark(), true);  // SETITEMS
      default:
        return false;
    }
  }

  bool read_bookkeeping(unsigned opcode) {
    switch (opcode) {
      case 0x80:
        return take_number(1) <= 5;  // PROTO
      case 0x95:
        return !take(8).empty();  // FRAME
      case 'q':
        return remember(take_number(1));  // BINPUT
      case 'r':
        return remember(take_number(4));  // LONG_BINPUT
      case 0x94:
        return remember(memo_.size());  // MEMOIZE
      case 'h':
        return recall(take_number(1));  // BINGET
      case 'j':
        return recall(take_number(4));  // LONG_BINGET
      case '(':                         // MARK
        charge(2 * sizeof(std::size_t));
        marks_.push_back(stack_.size());
        return true;
      default:
        return false;
    }
  }

  [[noreturn]] static void refuse(unsigned opcode) {
    // GLOBAL, STACK_GLOBAL, INST, OBJ, NEWOBJ(_EX), REDUCE, BUILD, EXT1 to EXT4, and (BIN)PERSID.
    constexpr std::string_view with_objects = "c\x93io\x81\x92Rb\x82\x83\x84PQ";
    throw InputError(fmt::format(
        "opcode {:#04x} {}, and only plain data is read; give the dump as PyTorch wrote it", opcode,
        with_objects.find(static_cast<char>(opcode)) != std::string::npos
            ? "names or calls a Python object"
            : "is none that a flight recorder writes"));
  }

  [[noreturn]] static void fail() { throw InputError("it is damaged; copy it again"); }

  void charge(std::size_t bytes) {
    if ((used_bytes_ += static_cast<std::int64_t>(bytes)) <= limit_bytes_) return;
    throw InputError(
        fmt::format("its data would take over {} MiB of memory, the limit", limit_bytes_ >> 20U));
  }

  std::string_view take(std::uint64_t count) {
    if (count > bytes_.size() - at_) throw InputError("it is cut short; copy it again");
    at_ += count;
    return bytes_.substr(at_ - count, count);
  }

  // The least significant byte comes first.
  std::uint64_t take_number(std::size_t width) {
    const std::string_view digits = take(width);
    std::uint64_t number = 0;
    for (std::size_t i = width; i-- > 0;)
      number = number << 8U | static_cast<unsigned char>(digits[i]);
    return number;
  }

  json take_signed(std::size_t width) {
    // An unsigned number of 64 bits has a ninth byte of zero.
    if (width > 8) {
      const std::uint64_t low = take_number(8);
      if (width > 9 || take_number(1) != 0) throw InputError("a number has over 64 bits");
      return low;
    }
    if (width == 0) return 0;
    const std::size_t spare_bits = 64 - 8 * width;
    return static_cast<std::int64_t>(take_number(width) << spare_bits) >> spare_bits;
  }

  // Floats alone have the most significant byte first.
  double take_float() { return std::bit_cast<double>(__builtin_bswap64(take_number(8))); }

  static std::size_t cost_of(const json& value) {
    return 96 + (value.is_string() ? value.get_ref<const std::string&>().size() : 0);
  }

  bool push(json value) {
    charge(cost_of(value));
    stack_.push_back(static_cast<std::uint32_t>(nodes_.size()));
    nodes_.push_back({std::move(value)});
    return true;
  }

  std::size_t since_mark() {
    if (marks_.empty() || marks_.back() > stack_.size()) fail();
    const std::size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return count;
  }

  std::vector<std::uint32_t> pop(std::size_t count) {
    if (count > stack_.size()) fail();
    std::vector<std::uint32_t> top(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return top;
  }

  bool gather(std::size_t count) {
    std::vector<std::uint32_t> items = pop(count);
    push(json::array());
    nodes_.back().items = std::move(items);
    return true;
  }

  bool fill(std::size_t count, bool is_object) {
    const std::vector<std::uint32_t> items = pop(count);
    if (stack_.empty()) fail();
    Node& target = nodes_[stack_.back()];
    if (is_object ? !target.value.is_object() || count % 2 != 0 : !target.value.is_array()) fail();
    target.items.insert(target.items.end(), items.begin(), items.end());
    return true;
  }

  bool remember(std::uint64_t key) {
    if (stack_.empty()) fail();
    charge(48);
    memo_[key] = stack_.back();
    return true;
  }

  bool recall(std::uint64_t key) {
    if (!memo_.contains(key)) fail();
    charge(16);
    stack_.push_back(memo_[key]);
    return true;
  }

  // The limit on depth also ends a container that holds itself.
  json tree_of(std::uint32_t position, int depth) {
    if (depth > 64) throw InputError("the pickle nests more than 64 deep, the limit");
    const auto& [value, items] = nodes_[position];
    charge(cost_of(value));
    json tree = value;
    for (std::size_t i = 0; i < items.size(); ++i) {
      json item = tree_of(items[i], depth + 1);
      if (tree.is_array()) {
        tree.push_back(std::move(item));
        continue;
      }
      if (item.is_structured()) throw InputError("the pickle has a key that is a container");
      const std::string key = item.is_string() ? item.get<std::string>() : item.dump();
      ++i;
      if (skipped_key_.empty() || key != skipped_key_) tree[key] = tree_of(items[i], depth + 1);
    }
    return tree;
  }

  std::string_view bytes_;
  std::string_view skipped_key_;
  std::int64_t limit_bytes_;
  std::int64_t used_bytes_ = 0;
  std::size_t at_ = 0;
  std::deque<Node> nodes_;
  std::vector<std::uint32_t> stack_;
  std::vector<std::size_t> marks_;
  std::map<std::uint64_t, std::uint32_t> memo_;
};

}  // namespace

bool is_pickle(std::string_view head) {
  return head.size() > 2 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5;
}

json parse_pickle(std::string_view bytes, std::string_view skipped_key, std::int64_t limit_bytes) {
  return PickleParser(bytes, skipped_key, limit_bytes).parse();
}

}  // namespace collscope::traces
