// Pairs the parts of two results. The reports are in diff_report.cpp.
#include "sim/sweep/diff.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <map>

#include "sim/config/config.h"

namespace warpline {
namespace {

template <typename Item>
using PairingKey = std::function<std::string(const Item&)>;

// Each key in turn pairs, in order, what the earlier ones left. An empty key pairs nothing.
template <typename Item>
std::vector<Pairing<Item>> pair_up(const std::vector<Item>& a, const std::vector<Item>& b,
                                   const std::vector<PairingKey<Item>>& keys) {
  std::vector<Pairing<Item>> pairs;
  pairs.reserve(a.size());
  for (const Item& item : a) pairs.push_back({&item});
  std::vector<bool> taken(b.size());
  for (const PairingKey<Item>& key : keys) {
    std::map<std::string, std::deque<std::size_t>> unpaired;
    for (std::size_t index = 0; index < b.size(); ++index) {
      if (!taken[index]) unpaired[key(b[index])].push_back(index);
    }
    unpaired.erase("");
    for (Pairing<Item>& pair : pairs) {
      std::deque<std::size_t>& candidates = unpaired[key(*pair.a)];
      if (pair.b != nullptr || candidates.empty()) continue;
      pair.b = &b[candidates.front()];
      taken[candidates.front()] = true;
      candidates.pop_front();
    }
  }
  for (std::size_t index = 0; index < b.size(); ++index) {
    if (!taken[index]) pairs.push_back({nullptr, &b[index]});
  }
  return pairs;
}

std::string line_key(const SavedPart& part) { return part.kind + '\n' + part.name + '\n' + part.location; }

// A compiler unrolls one line into many instructions.
void merge_into_lines(std::vector<SavedPart>& instructions) {
  std::map<std::string, SavedPart> lines;
  for (const SavedPart& instruction : instructions) {
    const auto [line, is_new] = lines.try_emplace(line_key(instruction), instruction);
    if (!is_new) line->second.totals += instruction.totals;
  }
  instructions.clear();
  for (auto& line : lines) instructions.push_back(std::move(line.second));
}

void sort_by_change(std::vector<Pairing<SavedPart>>& pairs) {
  const auto change = [](const Pairing<SavedPart>& pair) {
    constexpr double kSectorsInPass = 4;
    const Counters a = pair.a != nullptr ? pair.a->totals.counters : Counters{};
    const Counters b = pair.b != nullptr ? pair.b->totals.counters : Counters{};
    const auto apart = [](double left, double right) { return std::abs(left - right); };
    return apart(a.sectors(), b.sectors()) + apart(a.l2_sectors(), b.l2_sectors()) +
           apart(a.dram_sectors(), b.dram_sectors()) + kSectorsInPass * apart(a.shared_passes(), b.shared_passes());
  };
  std::stable_sort(pairs.begin(), pairs.end(),
                   [&](const auto& left, const auto& right) { return change(left) > change(right); });
}

KernelDiff diff_of(const Pairing<SavedKernel>& kernel) {
  KernelDiff diff = {kernel};
  if (kernel.a == nullptr || kernel.b == nullptr) return diff;
  using Part = const SavedPart&;
  // An instruction with no text is named by its kind alone, which says too little.
  const auto by_text = [](Part part) { return part.kind.starts_with(part.name + ' ') ? "" : part.kind + part.name; };
  diff.lines = pair_up<SavedPart>(kernel.a->instructions, kernel.b->instructions,
                                  {[](Part part) { return line_key(part) + part.about; }, by_text,
                                   [](Part part) { return part.about.empty() ? "" : part.kind + part.about; },
                                   [](Part part) { return part.kind + part.location; }});
  // An array with no name is shown by its address, which differs from capture to capture.
  diff.arrays = pair_up<SavedPart>(kernel.a->arrays, kernel.b->arrays,
                                   {[](Part part) { return part.kind + part.name; },
                                    [](Part part) { return part.name.starts_with("0x") ? part.about : ""; }});
  sort_by_change(diff.lines);
  sort_by_change(diff.arrays);
  return diff;
}

}  // namespace

RunDiff::RunDiff(std::string a_file, SavedRun a, std::string b_file, SavedRun b)
    : a_file_(std::move(a_file)), b_file_(std::move(b_file)), a_(std::move(a)), b_(std::move(b)) {
  std::map<std::string, SettingDiff> settings;
  for (const auto& [key, value] : a_.settings) settings[key].a = value;
  for (const auto& [key, value] : b_.settings) settings[key].b = value;
  for (const auto& [key, values] : settings) {
    const bool is_prose = key == "gpu.sources" || key == "gpu.validation";
    if (values.a != values.b && !is_prose) settings_.push_back({key, values.a, values.b});
  }
  for (SavedRun* run : {&a_, &b_}) {
    for (SavedKernel& kernel : run->kernels) merge_into_lines(kernel.instructions);
  }
  const std::vector<PairingKey<SavedKernel>> keys = {&SavedKernel::name, [](const SavedKernel&) { return "any"; }};
  for (const Pairing<SavedKernel>& kernel : pair_up(a_.kernels, b_.kernels, keys)) kernels_.push_back(diff_of(kernel));
}

}  // namespace warpline
