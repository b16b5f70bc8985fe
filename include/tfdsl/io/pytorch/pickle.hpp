#pragma once

// Python's pickle, protocols 2 to 5, read as data. A pickle is a program for a stack machine. This
// machine imports and calls nothing: it only notes the names and the calls that the program asks
// for.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/io/limits.hpp"
#include "tfdsl/io/streams/input_stream.hpp"

namespace tfdsl::detail::pickle {

enum class Kind { none, boolean, integer, real, text, bytes, tuple, list, dict, name, call, id };

struct Object {
  Kind kind = Kind::none;
  /// Of a boolean or an integer, or the bits of a real.
  std::int64_t number = 0;
  /// Of text or bytes. For a name, such as "torch.FloatStorage", that name.
  std::string text = {};
  /// Of a tuple or a list. A dict has keys and values in turn, a call has a name and a tuple of
  /// arguments, and a persistent id has the one object that stands for data outside the pickle.
  std::vector<const Object*> items = {};
};

/// What is left of `Limits::max_header_bytes` for a pickle and for all that it expands to.
class Budget {
 public:
  /// What an instruction or a visited object counts as, beside its own bytes.
  static constexpr std::uint64_t step = 32;

  Budget(const SourceFile& file, const io::Limits& limits)
      : file_(file), limit_(limits.max_header_bytes), left_(limit_) {}

  void spend(std::uint64_t bytes) {
    if (bytes > left_) {
      file_.refuse(past_limit("its pickle, once expanded,", "max_header_bytes", limit_));
    }
    left_ -= bytes;
  }

 private:
  const SourceFile& file_;
  std::uint64_t limit_;
  std::uint64_t left_;
};

/// Owns the objects that it reads, which may share their parts and form cycles.
class Reader {
 public:
  using IsKnown = bool (*)(std::string_view name);

  /// A class or a function is refused unless it `is_known`, or is `OrderedDict`.
  Reader(Budget& budget, IsKnown is_known) : budget_(budget), is_known_(is_known) {}

  /// The next pickle of `input`.
  const Object& read(InputStream& input) {
    input_ = &input;
    stack_.clear();
    marks_.clear();
    memo_.clear();
    for (char code = 0; (code = take<char>()) != '.';) {
      budget_.spend(Budget::step);
      if (!push_scalar(code) && !build_container(code) && !use_memo(code)) run_other(code);
    }
    return *pop();
  }

  /// All that it has read.
  [[nodiscard]] const std::deque<Object>& objects() const { return objects_; }

 private:
  static constexpr std::string_view ordered_dict = "collections.OrderedDict";

  // Each of the next four runs a group of instructions, with their names in Python's pickletools.

  bool push_scalar(char code) {
    switch (code) {
        // clang-format off
      case 'N':    return push({});                                     // NONE
      case '\x88': return push({Kind::boolean, 1});                     // NEWTRUE
      case '\x89': return push({Kind::boolean, 0});                     // NEWFALSE
      case 'K':    return push({Kind::integer, take<std::uint8_t>()});  // BININT1
      case 'M':    return push({Kind::integer, take<std::uint16_t>()}); // BININT2
      case 'J':    return push({Kind::integer, take<std::int32_t>()});  // BININT
      case '\x8A': return push(long_integer());                         // LONG1
      case 'G':    return push(real());                                 // BINFLOAT
      case 'U':                                                         // SHORT_BINSTRING
      case '\x8C': return push(sized<std::uint8_t>(Kind::text));        // SHORT_BINUNICODE
      case 'T':                                                         // BINSTRING
      case 'X':    return push(sized<std::uint32_t>(Kind::text));       // BINUNICODE
      case 'C':    return push(sized<std::uint8_t>(Kind::bytes));       // SHORT_BINBYTES
      case 'B':    return push(sized<std::uint32_t>(Kind::bytes));      // BINBYTES
      default:     return false;
        // clang-format on
    }
  }

  bool build_container(char code) {
    switch (code) {
        // clang-format off
      case ')':    return collect(Kind::tuple, 0);               // EMPTY_TUPLE
      case '\x85': return collect(Kind::tuple, 1);               // TUPLE1
      case '\x86': return collect(Kind::tuple, 2);               // TUPLE2
      case '\x87': return collect(Kind::tuple, 3);               // TUPLE3
      case 't':    return collect(Kind::tuple, since_mark());    // TUPLE
      case ']':    return collect(Kind::list, 0);                // EMPTY_LIST
      case 'a':    return extend(Kind::list, 1);                 // APPEND
      case 'e':    return extend(Kind::list, since_mark());      // APPENDS
      case '}':    return collect(Kind::dict, 0);                // EMPTY_DICT
      case 's':    return extend(Kind::dict, 2);                 // SETITEM
      case 'u':    return extend(Kind::dict, since_mark());      // SETITEMS
      case 'Q':    return collect(Kind::id, 1);                  // BINPERSID
      default:     return false;
        // clang-format on
    }
  }

  bool use_memo(char code) {
    switch (code) {
        // clang-format off
      case 'q':    return remember(take<std::uint8_t>());   // BINPUT
      case 'r':    return remember(take<std::uint32_t>());  // LONG_BINPUT
      case '\x94': return remember(memo_.size());           // MEMOIZE
      case 'h':    return recall(take<std::uint8_t>());     // BINGET
      case 'j':    return recall(take<std::uint32_t>());    // LONG_BINGET
      default:     return false;
        // clang-format on
    }
  }

  void run_other(char code) {
    switch (code) {
        // clang-format off
      case '\x80': return check_protocol(take<std::uint8_t>());  // PROTO
      case '\x95': return void(take<std::uint64_t>());           // FRAME
      case '(':    return marks_.push_back(stack_.size());       // MARK
      case 'c':    return name_from_lines();                     // GLOBAL
      case '\x93': return name_from_stack();                     // STACK_GLOBAL
      case 'R':    return call();                                // REDUCE
      case 'b':    return drop_attributes();                     // BUILD
      case '\x8F': refuse_object("builtins.set");                // EMPTY_SET
      case '\x91': refuse_object("builtins.frozenset");          // FROZENSET
      case '\x96': refuse_object("builtins.bytearray");          // BYTEARRAY8
        // clang-format on
      default:
        input_->refuse(
            fmt::format("its pickle has the instruction {:#04x}, which no state dict needs",
                        static_cast<unsigned char>(code)));
    }
  }

  template <class T>
  T take() {
    T number{};
    input_->read(std::as_writable_bytes(std::span(&number, 1)), "its pickle");
    return number;
  }

  template <class Size>
  Object sized(Kind kind) {
    const std::size_t size = take<Size>();
    budget_.spend(size);
    return {kind, 0, input_->read_text(size, "its pickle")};
  }

  /// One that needs more than 64 bits stays bytes.
  Object long_integer() {
    Object digits = sized<std::uint8_t>(Kind::bytes);
    if (digits.text.size() > sizeof digits.number) return digits;
    const bool is_negative =
        !digits.text.empty() && static_cast<signed char>(digits.text.back()) < 0;
    digits.text.resize(sizeof digits.number, is_negative ? '\xFF' : '\0');
    return {Kind::integer, number_at<std::int64_t>(digits.text, 0)};
  }

  Object real() {
    std::string big_endian = input_->read_text(sizeof(double), "its pickle");
    std::ranges::reverse(big_endian);
    return {Kind::real, number_at<std::int64_t>(big_endian, 0)};
  }

  std::string line() {
    constexpr std::size_t longest = 256;
    std::string text;
    for (char next = 0; (next = take<char>()) != '\n'; text += next) {
      require(text.size() < longest, "a name does not end");
    }
    budget_.spend(text.size());
    return text;
  }

  void check_protocol(int protocol) const {
    if (protocol >= 2 && protocol <= 5) return;
    input_->refuse(fmt::format("its pickle has protocol {}, not one of 2 to 5", protocol));
  }

  void name_from_lines() {
    const std::string module = line();
    push_name(module + '.' + line());
  }

  void name_from_stack() {
    const Object* const name = pop();
    const Object* const module = pop();
    require(module->kind == Kind::text && name->kind == Kind::text, "a name is not text");
    push_name(module->text + '.' + name->text);
  }

  void push_name(std::string name) {
    if (name != ordered_dict && !is_known_(name)) refuse_object(name);
    push({Kind::name, 0, std::move(name)});
  }

  /// An `OrderedDict` is a dict. Python 2 gives it a list of pairs.
  void call() {
    collect(Kind::call, 2);
    Object& made = top();
    const Object& function = *made.items[0];
    const Object& arguments = *made.items[1];
    require(function.kind == Kind::name && arguments.kind == Kind::tuple, "a call is malformed");
    if (function.text != ordered_dict) return;
    made = {Kind::dict};
    if (arguments.items.empty()) return;
    require(arguments.items[0]->kind == Kind::list, "an OrderedDict is malformed");
    for (const Object* pair : arguments.items[0]->items) {
      budget_.spend(Budget::step);
      require(pair->items.size() == 2, "an OrderedDict is malformed");
      made.items.insert(made.items.end(), pair->items.begin(), pair->items.end());
    }
  }

  /// A state dict has the versions of its modules as an attribute.
  void drop_attributes() {
    pop();
    require(top().kind == Kind::dict, "it sets the state of what is no dict");
  }

  bool push(Object object) {
    stack_.push_back(&objects_.emplace_back(std::move(object)));
    return true;
  }

  /// Moves the last `count` objects of the stack into a new one.
  bool collect(Kind kind, std::size_t count) { return push({kind, 0, {}, pop_many(count)}); }

  /// Moves them into the container below them.
  bool extend(Kind kind, std::size_t count) {
    const auto items = pop_many(count);
    require(top().kind == kind && (kind == Kind::list || count % 2 == 0),
            "it adds items to what cannot take them");
    top().items.insert(top().items.end(), items.begin(), items.end());
    return true;
  }

  bool remember(std::size_t place) {
    memo_[place] = &top();
    return true;
  }

  bool recall(std::size_t place) {
    const auto found = memo_.find(place);
    require(found != memo_.end(), "it refers to an object that it has not made");
    stack_.push_back(found->second);
    return true;
  }

  /// Takes the last mark away, and gives how many objects came after it.
  std::size_t since_mark() {
    require(!marks_.empty() && marks_.back() <= stack_.size(), "a mark is missing");
    const std::size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return count;
  }

  std::vector<const Object*> pop_many(std::size_t count) {
    require(count <= stack_.size(), "an object is missing");
    std::vector<const Object*> items(stack_.end() - static_cast<std::ptrdiff_t>(count),
                                     stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  const Object* pop() { return pop_many(1)[0]; }

  Object& top() {
    require(!stack_.empty(), "an object is missing");
    return *stack_.back();
  }

  void require(bool holds, std::string_view flaw) const {
    if (!holds) input_->refuse(fmt::format("its pickle is damaged: {}", flaw));
  }

  [[noreturn]] void refuse_object(std::string_view name) const {
    input_->refuse(fmt::format(
        "its pickle needs {:?}, but only tensors, dicts, lists, numbers and strings are read; "
        "save a state_dict() with no such object beside it",
        name.substr(0, 200)));
  }

  Budget& budget_;
  IsKnown is_known_;
  InputStream* input_ = nullptr;
  std::deque<Object> objects_;
  std::vector<Object*> stack_;
  std::vector<std::size_t> marks_;
  std::map<std::size_t, Object*> memo_;
};

}  // namespace tfdsl::detail::pickle
