#include "sim/explain/fixes/subject.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "sim/base/text.h"
#include "sim/explain/fixes/shared_arrays.h"
#include "sim/model/occupancy.h"
#include "sim/pattern/expression.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

std::vector<Suspect> global_arrays_of(const Subject& subject) {
  std::vector<Suspect> suspects;
  for (const ArrayResult& array : subject.result.arrays) {
    Suspect suspect = {array};
    for (const Instruction& one : subject.instructions) {
      if (one.site().space == Space::Global && std::ranges::count(one.result.arrays, array.name) > 0)
        suspect.instructions.push_back(&one);
    }
    if (array.space != Space::Global || suspect.instructions.empty()) continue;
    suspect.declaration = subject.source.declaration_of(suspect.name_in_code(), suspect.instructions.front()->site());
    suspects.push_back(std::move(suspect));
  }
  return suspects;
}

bool is_identifier(std::string_view name) {
  const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
         std::ranges::all_of(name, is_letter);
}

// A pattern's site holds the access alone. That names a pasted kernel's parameter, and not the array that is passed.
std::string name_in_text(const Instruction& instruction) {
  const std::string& text = instruction.site().text;
  const std::string start = text.substr(0, text.find('['));
  return instruction.site().opcode.empty() && start != text && is_identifier(start) ? start : instruction.array.name;
}

std::string label_of(const std::string& name, Space space) {
  if (name.starts_with("0x")) return "the array at " + shorten(name, 18);
  return name.starts_with('(') || name.empty() ? fmt::format("the {} array", name_of(space)) : shorten(name, 40) + "[]";
}

std::string in_code(const std::string& name) { return is_identifier(name) ? shorten(name, 24) : "array"; }

}  // namespace

std::string place_of(const Site& site) {
  return site.file == kExpressionName ? shorten(site.text, 40) : location_of(site);
}

std::string array_in_code(const Instruction& instruction) { return in_code(name_in_text(instruction)); }

std::string array_label(const Instruction& instruction) {
  return label_of(name_in_text(instruction), instruction.site().space);
}

double accesses_by_threads(const Instruction& instruction) {
  const Counters& counters = instruction.result.counters;
  return static_cast<double>(counters.load_bytes_asked + counters.store_bytes_asked) /
         std::max<std::uint16_t>(instruction.site().width, 1);
}

Bytes sampled_span(const Instruction& instruction) {
  Address lowest = ~Address{0};
  Address highest = 0;
  for (const Request& sample : instruction.samples) {
    for_each_lane(sample.mask, [&](unsigned lane) {
      lowest = std::min(lowest, sample.addresses[lane]);
      highest = std::max(highest, sample.addresses[lane]);
    });
  }
  return highest - lowest;
}

std::string Suspect::name() const {
  return array.space == Space::Shared ? label_of(array.name, array.space) : array_label(*instructions.front());
}

std::string Suspect::name_in_code() const {
  return array.space == Space::Shared ? in_code(array.name) : array_in_code(*instructions.front());
}

std::vector<std::uint32_t> Suspect::sites() const {
  std::vector<std::uint32_t> all;
  all.reserve(instructions.size());
  for (const Instruction* instruction : instructions) all.push_back(instruction->result.index);
  return all;
}

std::vector<std::uint32_t> Suspect::sites_of_kind(Kind kind) const {
  std::vector<std::uint32_t> some;
  for (const Instruction* instruction : instructions) {
    if (instruction->site().kind == kind) some.push_back(instruction->result.index);
  }
  return some;
}

bool Suspect::is_read_again() const {
  return array.space == Space::Global && array.counters.load_bytes_used > 2 * array.size;
}

Bytes Suspect::widest() const {
  Bytes width = 1;
  for (const Instruction* instruction : instructions) width = std::max<Bytes>(width, instruction->site().width);
  return width;
}

std::string Suspect::length(Bytes bytes) const {
  if (!declaration || declaration->element <= 1 || bytes % declaration->element != 0) return counted(bytes, "byte");
  const std::string& type = declaration->type;
  const bool is_a_word = type == "float" || type == "double" || type == "int" || type == "short";
  return fmt::format("{} ({})", counted(bytes / declaration->element, is_a_word ? type : "element"),
                     counted(bytes, "byte"));
}

const Instruction* Suspect::first_of(std::initializer_list<AccessType> types) const {
  const auto found = std::ranges::find_if(
      instructions, [&](const Instruction* one) { return std::ranges::count(types, one->access.type) > 0; });
  return found != instructions.end() ? *found : nullptr;
}

Subject::Subject(const TrialBench& its_bench, const Recording& recording,
                 const std::vector<Instruction>& its_instructions, const std::filesystem::path& input)
    : bench(its_bench),
      kernel(*bench.kernel()),
      cut(bench.cut()),
      config(bench.config()),
      result(recording.result),
      instructions(its_instructions),
      blocks(kernel),
      sample_number(instructions.front().request().block),
      sample(blocks.read(sample_number)),
      source(kernel, input),
      outline(kernel, *sample, instructions, source),
      arrays(global_arrays_of(*this)) {
  for (Suspect& shared : shared_arrays_of(*this)) arrays.push_back(std::move(shared));
  std::ranges::stable_sort(arrays, {}, [](const Suspect& suspect) { return suspect.instructions.front(); });
}

bool Subject::has(Kind kind) const { return std::ranges::count(kernel.sites(), kind, &Site::kind) > 0; }

bool Subject::has(Space space) const { return std::ranges::count(kernel.sites(), space, &Site::space) > 0; }

bool Subject::shuffles() const {
  const auto crosses_lanes = [](const InstructionMix& mix) {
    return mix.uses[static_cast<std::size_t>(Pipe::Shuffle)] + mix.uses[static_cast<std::size_t>(Pipe::Tensor)] > 0;
  };
  return std::ranges::any_of(kernel.sites(),
                             [&](const Site& site) { return std::ranges::any_of(site.mixes, crosses_lanes); });
}

std::uint64_t Subject::wave(const Launch& launch) const { return blocks_at_once(occupancy_of(launch, config), config); }

std::uint64_t Subject::blocks_to_fold(std::uint64_t fewer) const {
  constexpr std::uint64_t kFewestForEach = 4;
  return std::min(std::max(round_up(bench.blocks_to_run(kernel), fewer), kFewestForEach * fewer), kernel.block_count());
}

double Subject::share_folded(std::uint64_t fewer) const {
  return static_cast<double>(blocks_to_fold(fewer)) / static_cast<double>(kernel.block_count());
}

std::optional<LoopForm> Subject::form_of(const Passage& loop) const {
  std::optional<LoopForm> form;
  for (const Statement* statement : loop.statements)
    form = std::max(form, source.form_of_loop_around(statement->site()));
  return form;
}

std::string Subject::loop_name(const Passage& loop) const {
  Site place = loop.statements.front()->site();
  const std::uint32_t line = source.loop_around(place);
  if (line == 0) return "the loop round " + place_of(place);
  place.line = line;
  return "the loop at " + place_of(place);
}

std::vector<std::uint32_t> Subject::all_sites() const {
  std::vector<std::uint32_t> sites;
  sites.reserve(instructions.size());
  for (const Instruction& one : instructions) sites.push_back(one.result.index);
  return sites;
}

}  // namespace warpline
