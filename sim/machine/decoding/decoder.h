#pragma once

#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/machine/decoding/code.h"

namespace warpline::machine {

// What the machine does not know, as "the instruction TEX".
class Unknown : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Hands out the modifiers and operands of one listed instruction. Any that no one takes makes the instruction Unknown,
// so nothing is passed over by mistake.
class Decoder {
 public:
  template <typename Value>
  using Choices = std::initializer_list<std::pair<std::string_view, Value>>;

  Decoder(Code& code, const SassInstruction& listed, const SymbolTable& symbols);

  const Code& code() const { return code_; }
  const SassInstruction& listed() const { return listed_; }
  Address address_of_next() const { return code_.address() + listed_.offset + kInstructionBytes; }
  Condition guard() const;

  bool take(std::string_view modifier);
  void require(std::string_view modifier);
  // Takes modifiers, parted by spaces, that change no result.
  void allow(std::string_view modifiers);

  // Takes the first modifier that is among the choices.
  template <typename Value>
  std::optional<Value> take_one(Choices<Value> choices) {
    for (const std::string_view modifier : modifiers_) {
      for (const auto& [name, value] : choices) {
        if (name == modifier && take(name)) return value;
      }
    }
    return std::nullopt;
  }

  template <typename Value>
  Value require_one(Choices<Value> choices) {
    const std::optional<Value> value = take_one(choices);
    if (!value) refuse();
    return *value;
  }

  // The operands, in order.
  std::size_t operands_left() const { return operands_.size() - next_; }
  std::string_view peek() const { return operands_left() > 0 ? std::string_view(operands_[next_]) : ""; }
  bool at_predicate() const;
  bool at_number() const;
  std::optional<Word> peek_number() const;  // a whole one
  std::string_view word();
  // Takes an ending such as ".H1" off the next operand.
  bool take_suffix(std::string_view suffix);
  bool take_operand(std::string_view text);

  Result result(unsigned registers = 1);
  Flag flag();
  Flag optional_flag() { return at_predicate() ? flag() : Flag{}; }
  Condition condition();
  Condition optional_condition(Condition otherwise) { return at_predicate() ? condition() : otherwise; }
  std::int64_t number();
  // The n of a name such as "B3".
  unsigned numbered(std::string_view prefix, unsigned count);

  Source zero() { return source("RZ", 2); }  // which is not among the operands
  Source bits(unsigned registers = 1);       // with no modifier
  Source integer(unsigned registers = 1);    // may be negated or inverted
  // May be negated or absolute. `signs` are the sign bits in the last register.
  Source real(unsigned registers = 1, Word signs = 0x8000'0000);

  // "[R2.64+0x10]". An address of 64 bits has registers in pairs, unless it says otherwise.
  AddressOperand address(bool has_64_bits);
  // "c[0x3][R2+0x10]".
  std::pair<unsigned, AddressOperand> constant_address();
  // "[UR4]" or "gdesc[UR4]", where more registers follow the named one.
  Source register_list(std::string_view prefix, unsigned registers);
  // "desc[UR4]" after a bulk or tensor copy's other operands; zero if there is none.
  Source cache_policy();
  // "`(.L_x_1)".
  Address label();
  const Instruction* target();

  // For predicates that are no operands; a bit for each.
  void also_tests(std::uint16_t predicates) { flow_.conditions |= predicates; }
  void also_sets(std::uint16_t predicates) { flow_.flags |= predicates; }

  // For an instruction whose result has only some bytes of its operands.
  void picks_byte(const Source& operand, unsigned from, unsigned to);

  [[noreturn]] void refuse() const;
  Flow finish();

 private:
  Source source(std::string_view text, unsigned registers);
  std::optional<unsigned> row_of(std::string_view name, unsigned registers);
  std::pair<unsigned, std::string_view> bank_and_offset(std::string_view text) const;
  std::int64_t number_from(std::string_view text) const;
  unsigned index_from(std::string_view digits, unsigned count) const;
  Condition condition_from(std::string_view text) const;
  AddressOperand address_from(std::string_view terms, bool has_64_bits);
  std::string_view inside(std::string_view text, std::string_view opening, std::string_view closing) const;
  Address address_of(std::string_view expression) const;

  Code& code_;
  const SassInstruction& listed_;
  const SymbolTable& symbols_;
  std::vector<std::string_view> modifiers_;
  std::deque<std::string> operands_;
  std::size_t next_ = 0;
  Flow flow_;
};

}  // namespace warpline::machine
