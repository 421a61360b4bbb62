#include "sim/trace/accelsim/instruction.h"

#include <algorithm>
#include <charconv>

#include "sim/base/parse_error.h"
#include "sim/machine/sass_opcode.h"
#include "sim/trace/io/words.h"

namespace warpline::accelsim {
namespace {

constexpr std::size_t kMaskDigits = 8;
constexpr unsigned kZeroRegister = 255;
constexpr std::size_t kMostInstructions = 1U << 20;
constexpr std::size_t kLongestHead = 400;

struct HeadFields {
  std::uint32_t line = 0;
  std::uint64_t pc = 0;
  std::size_t mask_at = 0;
  std::string_view destinations;
  std::string_view opcode;
  std::string_view sources;
  std::uint32_t width = 0;
  bool closes_group = false;  // of products
  std::size_t size = 0;
};

std::string_view register_list(Words& words) {
  const std::uint64_t count = words.decimal("the number of registers", 32);
  const std::string_view start = words.rest();
  for (std::uint64_t i = 0; i < count; ++i) words.next();
  return start.substr(0, start.size() - words.rest().size());
}

HeadFields split_head(std::string_view line, bool has_line_number) {
  Words words(line);
  HeadFields head;
  if (has_line_number) head.line = words.decimal("a source line");
  head.pc = words.hex("a program counter");
  if (words.peek().size() != kMaskDigits) words.expected("a mask of eight digits");
  head.mask_at = words.next().data() - line.data();
  head.destinations = register_list(words);
  if (words.done() || words.peek()[0] < 'A' || words.peek()[0] > 'Z') words.expected("an opcode");
  head.opcode = words.next();
  head.sources = register_list(words);
  if (head.opcode.find("GMMA") != std::string_view::npos) {
    // Only the tracers that write two immediates put a flag before the width, which is 0 either way.
    Words after_flag = words;
    head.closes_group = after_flag.next() == "1" && !after_flag.done();
    if (!after_flag.done()) words = after_flag;
    words.next();
  } else {
    head.width = words.decimal("the access width", 1024);
  }
  head.size = line.size() - words.rest().size();
  if (head.size > kLongestHead)
    reject("an instruction is longer than {} characters before its addresses", kLongestHead);
  return head;
}

// Leaves out uniform registers, which no load in a trace fills, and the zero register.
std::vector<std::uint8_t> register_numbers(std::string_view list) {
  std::vector<std::uint8_t> numbers;
  for (Words words(list); !words.done();) {
    const std::string_view name = words.next();
    unsigned number = kZeroRegister;
    if (name.starts_with('R')) std::from_chars(name.data() + 1, name.data() + name.size(), number);
    if (number < kZeroRegister) numbers.push_back(number);
  }
  return numbers;
}

std::optional<Site> site_of(const HeadFields& head) {
  std::optional<Site> site = decode_sass_opcode(head.opcode);
  if (group_product_record(head.opcode, true))
    site = Site{.kind = Kind::GroupProduct, .space = Space::Shared, .opcode = std::string(head.opcode)};
  if (head.opcode.starts_with("WARPGROUP.DEPBAR"))
    site = Site{.kind = Kind::WaitProducts, .opcode = std::string(head.opcode)};
  if (!site && head.width == 0) return site;
  if (!site) site = Site{.kind = Kind::Unmodelled, .opcode = std::string(head.opcode)};
  if (has_lanes(site->kind) && head.width == 0) {
    // Without an index register this reads a kernel parameter, as arithmetic does through its operands.
    if (site->space == Space::Constant && register_numbers(head.sources).empty()) return std::nullopt;
    site->kind = Kind::Unmodelled;
  }
  site->pc = head.pc;
  site->line = head.line;
  return site;
}

Instruction make_instruction(const HeadFields& head) {
  Instruction instruction{.mask_at = head.mask_at, .awaited = register_numbers(head.sources), .element = head.width};
  instruction.site = site_of(head);
  instruction.address_lanes = sass_address_lanes(head.opcode);
  // With a second register beside that of the sums, the first factor lies in registers.
  instruction.product = group_product_record(head.opcode, instruction.awaited.size() < 2).value_or(Record{});
  instruction.product.stride = head.closes_group ? 1 : 0;

  // The trace names only the first register of a wide operand.
  const Kind kind = instruction.site ? instruction.site->kind : Kind::Unmodelled;
  const unsigned matrices = std::popcount(instruction.address_lanes) / 8;
  const unsigned span = matrices <= 4 ? matrices : has_lanes(kind) ? divide_rounding_up(instruction.site->width, 4) : 1;
  std::vector<std::uint8_t>& awaited = instruction.awaited;
  if (kind == Kind::Store && awaited.size() > 1) {
    for (unsigned i = 1; i < span && awaited.back() + 1U < kZeroRegister; ++i) awaited.push_back(awaited.back() + 1);
  }
  for (const std::uint8_t destination : register_numbers(head.destinations)) {
    if (returns_data(kind)) {
      instruction.first_result = destination;
      instruction.results = std::min(span, kZeroRegister - destination);
    } else {
      // Arithmetic cannot overwrite a register that a load has yet to fill.
      awaited.push_back(destination);
    }
  }
  return instruction;
}

void update_mask(Instruction& instruction, std::string_view line) {
  const std::string_view digits = line.substr(instruction.mask_at, kMaskDigits);
  instruction.mask = Words(digits).hex("a mask of eight digits");
  digits.copy(instruction.head.data() + instruction.mask_at, kMaskDigits);
}

bool differs_only_in_mask(std::string_view line, const Instruction& instruction) {
  const std::string_view head = instruction.head;
  const std::size_t after_mask = instruction.mask_at + kMaskDigits;
  return line.starts_with(head.substr(0, instruction.mask_at)) && line.size() >= head.size() &&
         line.substr(after_mask).starts_with(head.substr(after_mask));
}

}  // namespace

bool is_replay_marker(std::string_view line) { return line.substr(0, 200).find(" REPLAY_") != std::string_view::npos; }

Instruction* InstructionTable::search(std::string_view line, Instruction* guess) {
  if (guess != nullptr && differs_only_in_mask(line, *guess)) {
    update_mask(*guess, line);
    if (starts_with_head(line, *guess)) return guess;
  }
  if (is_replay_marker(line)) return nullptr;
  const HeadFields head = split_head(line, has_line_numbers_);
  key_.assign(line, 0, head.size);
  std::fill_n(key_.data() + head.mask_at, kMaskDigits, '0');
  auto found = known_.find(key_);
  if (found == known_.end()) {
    if (known_.size() == kMostInstructions) reject("the kernel has more than {} instructions", kMostInstructions);
    found = known_.emplace(key_, make_instruction(head)).first;
    found->second.head = key_;
  }
  update_mask(found->second, line);
  return &found->second;
}

}  // namespace warpline::accelsim
