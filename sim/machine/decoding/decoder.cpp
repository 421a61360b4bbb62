#include "sim/machine/decoding/decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <utility>

#include "sim/base/text.h"

namespace warpline::machine {
namespace {

constexpr unsigned kMostZeroRows = 8;
constexpr std::array<Row, kMostZeroRows> kZeroRows{};

Source kept_rows(const Row* rows) { return {.place = reinterpret_cast<std::uintptr_t>(rows)}; }

// They are parted by commas or spaces, outside brackets. A remark stands in "(*" and "*)".
std::deque<std::string> operands_in(std::string text) {
  boost::erase_all(text, ".reuse");
  boost::replace_all(text, "] [", "][");
  std::deque<std::string> operands(1);
  int depth = 0;
  for (const char letter : text.substr(0, text.find("(*"))) {
    depth += static_cast<int>(letter == '(' || letter == '[') - static_cast<int>(letter == ')' || letter == ']');
    if (depth > 0 || (letter != ',' && letter != ' ')) {
      operands.back() += letter;
    } else if (!operands.back().empty()) {
      operands.emplace_back();
    }
  }
  if (operands.back().empty()) operands.pop_back();
  return operands;
}

bool strip_start(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

bool strip_end(std::string_view& text, std::string_view end) {
  if (!text.ends_with(end)) return false;
  text.remove_suffix(end.size());
  return true;
}

bool is_number(std::string_view text) {
  if (!strip_start(text, "-")) strip_start(text, "+");
  return (!text.empty() && text[0] >= '0' && text[0] <= '9') || text == "INF" || text.ends_with("NAN");
}

bool is_hexadecimal(std::string_view text) { return text.starts_with("0x") || text.starts_with("-0x"); }

}  // namespace

Decoder::Decoder(Code& code, const SassInstruction& listed, const SymbolTable& symbols)
    : code_(code),
      listed_(listed),
      symbols_(symbols),
      modifiers_(split(listed.opcode, '.')),
      operands_(operands_in(listed.operands)) {
  modifiers_.erase(modifiers_.begin());
}

void Decoder::refuse() const {
  throw Unknown(fmt::format("the instruction '{}'", shorten(trim(listed_.opcode + " " + listed_.operands), 100)));
}

Flow Decoder::finish() {
  if (!modifiers_.empty()) throw Unknown(fmt::format("the modifier .{} of {}", modifiers_.front(), listed_.opcode));
  if (operands_left() > 0) refuse();
  flow_.role = Flow::role_of(listed_.mnemonic());
  return std::move(flow_);
}

bool Decoder::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

void Decoder::require(std::string_view modifier) {
  if (!take(modifier)) refuse();
}

void Decoder::allow(std::string_view modifiers) {
  for (const std::string_view modifier : split(modifiers, ' ')) take(modifier);
}

std::string_view Decoder::word() {
  if (operands_left() == 0) refuse();
  return operands_[next_++];
}

bool Decoder::take_suffix(std::string_view suffix) {
  if (!peek().ends_with(suffix)) return false;
  operands_[next_].resize(peek().size() - suffix.size());
  return true;
}

bool Decoder::take_operand(std::string_view text) { return peek() == text && !word().empty(); }

bool Decoder::at_number() const { return is_number(peek()); }

bool Decoder::at_predicate() const {
  std::string_view text = peek();
  strip_start(text, "!");
  strip_start(text, "U");
  return text.size() == 2 && text[0] == 'P' && text != "PR";
}

std::string_view Decoder::inside(std::string_view text, std::string_view opening, std::string_view closing) const {
  if (!strip_start(text, opening) || !strip_end(text, closing)) refuse();
  return text;
}

unsigned Decoder::index_from(std::string_view digits, unsigned count) const {
  unsigned index = count;
  const char* end = digits.data() + digits.size();
  if (std::from_chars(digits.data(), end, index).ptr != end || index >= count) refuse();
  return index;
}

unsigned Decoder::numbered(std::string_view prefix, unsigned count) {
  return index_from(inside(word(), prefix, ""), count);
}

std::int64_t Decoder::number_from(std::string_view text) const {
  const bool negative = strip_start(text, "-");
  text = inside(text, "0x", "");
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, 16);
  if (error != std::errc{} || end != text.data() + text.size()) refuse();
  return static_cast<std::int64_t>(negative ? -value : value);
}

std::int64_t Decoder::number() { return number_from(word()); }

Condition Decoder::condition_from(std::string_view text) const {
  const Mask flip = all_ones_if(strip_start(text, "!"));
  const unsigned first = strip_start(text, "U") ? kFirstUniformPredicate : 0;
  text = inside(text, "P", "");
  return {static_cast<std::uint8_t>(text == "T" ? kTruePredicate : first + index_from(text, kTruePredicate)), flip};
}

Condition Decoder::guard() const { return listed_.predicated ? condition_from(listed_.guard) : Condition{}; }

Condition Decoder::condition() {
  const Condition named = condition_from(word());
  also_tests(1U << named.predicate);
  return named;
}

Flag Decoder::flag() {
  const Condition named = condition_from(word());
  if (named.flip != 0) refuse();
  if (named.predicate != kTruePredicate) also_sets(1U << named.predicate);
  return named.predicate == kTruePredicate ? Flag{} : Flag{named.predicate};
}

// Empty for the register that is always zero.
std::optional<unsigned> Decoder::row_of(std::string_view name, unsigned registers) {
  const bool is_uniform = strip_start(name, "U");
  name = inside(name, "R", "");
  if (name == "Z") return std::nullopt;
  const unsigned count = is_uniform ? kUniformRegisters : kOrdinaryRegisters;
  const unsigned index = index_from(name, count);
  if (index + registers > count) refuse();
  const unsigned row = (is_uniform ? kDiscardRows : kFirstOrdinaryRow) + index;
  code_.rows_needed_ = std::max(code_.rows_needed_, row + registers);
  return row;
}

Result Decoder::result(unsigned registers) {
  const std::optional<unsigned> row = row_of(word(), registers);
  if (!row && registers > kDiscardRows) refuse();
  for (unsigned i = 0; row && i < registers; ++i) flow_.writes.push_back(*row + i);
  return {row.value_or(0)};
}

Source Decoder::source(std::string_view text, unsigned registers) {
  if (text.starts_with('R') || text.starts_with("UR")) {
    if (const std::optional<unsigned> row = row_of(text, registers)) {
      for (unsigned i = 0; i < registers; ++i) flow_.reads.push_back(*row + i);
      return {~std::uintptr_t{0}, *row * sizeof(Row)};
    }
    if (registers > kMostZeroRows) refuse();
    return kept_rows(kZeroRows.data());
  }
  if (registers > 2) refuse();
  if (is_hexadecimal(text)) return kept_rows(code_.rows_of_number(number_from(text)));
  if (text.starts_with("32@")) {
    const bool is_high = text.starts_with("32@hi");
    const Address address = address_of(inside(text, is_high ? "32@hi(" : "32@lo(", ")"));
    return kept_rows(code_.rows_of_number(static_cast<Word>(is_high ? address >> 32 : address)));
  }
  // A double has only its upper half in the instruction.
  if (is_number(text)) return kept_rows(code_.rows_of_number(Pair{listed_.immediate} << (registers - 1) * 32));
  const auto [bank, offset] = bank_and_offset(text);
  return kept_rows(code_.rows_of_constant(bank, number_from(offset) & 0xffff));
}

// The two parts of "c[0x3][0x10]".
std::pair<unsigned, std::string_view> Decoder::bank_and_offset(std::string_view text) const {
  const std::vector<std::string_view> parts = split(inside(text, "c[", "]"), '[');
  const std::int64_t bank = number_from(inside(parts.front(), "", "]"));
  if (parts.size() != 2 || bank < 0 || bank >= kBanks) refuse();
  return {bank, parts[1]};
}

Source Decoder::bits(unsigned registers) { return source(word(), registers); }

Source Decoder::integer(unsigned registers) {
  std::string_view text = word();
  const bool negated = !is_number(text) && strip_start(text, "-");
  const bool inverted = strip_start(text, "~");
  Source operand = source(text, registers);
  operand.flip = all_ones_if(negated || inverted);
  operand.plus = negated ? 1 : 0;
  return operand;
}

Source Decoder::real(unsigned registers, Word signs) {
  std::string_view text = word();
  const bool negated = !is_number(text) && strip_start(text, "-");
  const bool absolute = text.starts_with('|');
  Source operand = source(absolute ? inside(text, "|", "|") : text, registers);
  operand.keep = absolute ? ~signs : ~Word{0};
  operand.flip = negated ? signs : 0;
  return operand;
}

AddressOperand Decoder::address_from(std::string_view terms, bool has_64_bits) {
  AddressOperand operand{.base = source("RZ", 2), .uniform = source("URZ", 2)};
  std::vector<std::uint16_t> other_reads = std::exchange(flow_.reads, std::move(flow_.addresses));
  for (std::string_view term : split(terms, '+')) {
    if (is_hexadecimal(term)) {
      if (__builtin_add_overflow(operand.offset, number_from(term), &operand.offset)) refuse();
    } else if (term.starts_with("UR")) {
      operand.uniform = source(term, has_64_bits ? 2 : 1);
    } else {
      operand.scale_shift = strip_end(term, ".X4") ? 2 : strip_end(term, ".X8") ? 3 : strip_end(term, ".X16") ? 4 : 0;
      if (operand.scale_shift != 0 && has_64_bits) refuse();
      operand.base_is_pair = strip_end(term, ".64") || (has_64_bits && !strip_end(term, ".U32"));
      operand.base = source(term, operand.base_is_pair ? 2 : 1);
    }
  }
  flow_.addresses = std::exchange(flow_.reads, std::move(other_reads));
  return operand;
}

AddressOperand Decoder::address(bool has_64_bits) {
  std::string_view text = word();
  // The descriptor holds a cache policy, which changes no result.
  if (text.starts_with("desc[")) text.remove_prefix(text.find(']') + 1);
  return address_from(inside(text, "[", "]"), has_64_bits);
}

std::pair<unsigned, AddressOperand> Decoder::constant_address() {
  const auto [bank, offset] = bank_and_offset(word());
  return {bank, address_from(offset, false)};
}

Source Decoder::register_list(std::string_view prefix, unsigned registers) {
  return source(inside(inside(word(), prefix, ""), "[", "]"), registers);
}

void Decoder::picks_byte(const Source& operand, unsigned from, unsigned to) {
  std::vector<Flow::BytePick>& picks = flow_.picks ? *flow_.picks : flow_.picks.emplace();
  if (operand.in_warp == 0) return;
  picks.push_back({static_cast<std::uint16_t>(operand.place / sizeof(Row)), static_cast<std::uint8_t>(from),
                   static_cast<std::uint8_t>(to)});
}

Source Decoder::cache_policy() { return peek().starts_with("desc[") ? register_list("desc", 2) : zero(); }

std::optional<Word> Decoder::peek_number() const {
  return is_hexadecimal(peek()) ? std::optional<Word>(number_from(peek())) : std::nullopt;
}

// A symbol, or a sum such as "(kernel + .L_x_0@srel)".
Address Decoder::address_of(std::string_view expression) const {
  if (expression.starts_with('(')) expression = inside(expression, "(", ")");
  Address address = 0;
  for (std::string_view term : split(expression, '+')) {
    term = trim(term);
    const bool is_relative = strip_end(term, "@srel");
    if (const auto label = code_.listed_.labels.find(term); label != code_.listed_.labels.end()) {
      address += (is_relative ? 0 : code_.address()) + label->second * kInstructionBytes;
    } else if (const auto symbol = symbols_.find(term); symbol != symbols_.end()) {
      address += symbol->second;
    } else {
      address += number_from(term);
    }
  }
  return address;
}

Address Decoder::label() { return address_of(inside(word(), "`(", ")")); }

const Instruction* Decoder::target() {
  const Instruction* instruction = code_.at(label());
  if (instruction == nullptr) refuse();
  return instruction;
}

}  // namespace warpline::machine
