#include "sim/explain/text_pictures.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/base/text.h"
#include "sim/base/text_table.h"
#include "sim/explain/journey.h"
#include "sim/explain/lane_map.h"
#include "sim/report/words.h"

namespace warpline {
namespace {

constexpr std::size_t kMostRows = 6;

// Good letters are blue and wasteful ones orange, which colour-blind readers can tell apart.
std::string painted(std::string_view letters, std::string_view good, std::string_view wasteful, bool colour) {
  if (!colour) return std::string(letters);
  constexpr std::string_view kPlain = "\x1b[0m";
  std::string text;
  std::string_view current = kPlain;
  for (const char letter : letters) {
    const std::string_view wanted = good.find(letter) != std::string_view::npos       ? "\x1b[38;5;33m"
                                    : wasteful.find(letter) != std::string_view::npos ? "\x1b[38;5;208m"
                                                                                      : kPlain;
    if (wanted != current) text += current = wanted;
    text += letter;
  }
  return text + std::string(current == kPlain ? "" : kPlain);
}

std::string picture_row(std::string_view label, std::size_t margin, std::string row) {
  row = fmt::format("{:>{}} {}", label, margin, row);
  return row.erase(row.find_last_not_of(' ') + 1) + "\n";
}

std::string bytes_row(const MappedLine& line, Bytes line_size, Bytes bytes_a_letter) {
  std::string row;
  for (Bytes from = 0; from < line_size; from += bytes_a_letter) {
    if (from % kSectorBytes == 0) row += '|';
    Bytes used = 0;
    for (Bytes byte = from; byte < from + bytes_a_letter; ++byte) used += line.uses(byte) ? 1 : 0;
    row += used == bytes_a_letter ? '#' : used > 0 ? '+' : line.moves(from) ? '.' : ' ';
  }
  return row + '|';
}

// Each lane's number stands over its first byte, where there is room.
std::string numbers_row(const MappedLine& line, Bytes bytes_a_letter) {
  std::string row;
  for (const LanesAt& lanes : lanes_to_number(line, 3 * static_cast<double>(bytes_a_letter))) {
    const std::size_t column = lanes.offset / bytes_a_letter + lanes.offset / kSectorBytes + 1;
    if (column <= row.size()) continue;
    row.resize(column, ' ');
    row += lanes_label(lanes.lanes);
  }
  return row;
}

std::string lines_text(const Instruction& instruction, const Config& config, bool colour) {
  const LineMap map = map_lines(instruction.request(), instruction.site(), config);
  const std::size_t shown = map.lines.size() <= kMostRows + 1 ? map.lines.size() : kMostRows;
  const bool one_lane_each = map.lines.size() > 2 && std::ranges::all_of(map.lines, [](const MappedLine& line) {
                               return line.lanes.size() == 1;
                             });
  const Bytes bytes_a_letter = std::max<Bytes>(map.line_size > 128 ? map.line_size / 32 : map.line_size / 64, 1);
  constexpr std::size_t kMargin = 10;
  std::string text;
  bool has_part = false;
  for (const MappedLine& line : std::span(map.lines).first(shown)) {
    std::string label = line_label(instruction, line.address);
    // Far into an array, the distance from the first line says more than the offset.
    if (line_label(instruction, map.lines.back().address).size() > kMargin) {
      label = fmt::format("line {}", (line.address - map.lines.front().address) / map.line_size);
    }
    if (one_lane_each || label.size() > kMargin)
      label = line.lanes.empty() ? "" : "lane " + lanes_label(line.lanes.front().lanes);
    if (!one_lane_each) text += picture_row("lane", kMargin, numbers_row(line, bytes_a_letter));
    const std::string row = bytes_row(line, map.line_size, bytes_a_letter);
    has_part = has_part || row.find('+') != std::string::npos;
    text += picture_row(label, kMargin, painted(row, "#+", ".", colour));
  }
  if (shown < map.lines.size())
    text += picture_row("", kMargin, "and " + counted(map.lines.size() - shown, "more line"));
  return text + picture_row("", kMargin,
                            fmt::format("# used   {}. moved, not used   |sector|   a row is a line",
                                        has_part ? "+ in part   " : ""));
}

std::string banks_text(const Instruction& instruction, const Config& config, bool colour) {
  constexpr std::size_t kBanksInARow = 16;
  constexpr std::size_t kMargin = 10;
  const BankMap map = map_banks(instruction.request(), instruction.site(), config);
  const std::size_t shown = map.passes.size() <= kMostRows + 1 ? map.passes.size() : kMostRows;
  const bool conflicts = map.cost.conflicts > 0;
  std::string text;
  for (std::size_t first = 0; first < config.shared.banks; first += kBanksInARow) {
    const std::size_t end = std::min<std::size_t>(first + kBanksInARow, config.shared.banks);
    std::string header;
    for (std::size_t bank = first; bank < end; ++bank) header += fmt::format("{:>4}", bank);
    std::string rows;
    bool is_used = false;
    for (std::size_t pass = 0; pass < shown; ++pass) {
      std::string row;
      for (std::size_t bank = first; bank < end; ++bank) {
        const LaneMask lanes = map.passes[pass][bank];
        is_used = is_used || lanes != 0;
        row += fmt::format("{:>4}", lanes != 0 ? lanes_label(lanes) : ".");
      }
      rows += picture_row(fmt::format("pass {}", pass + 1), kMargin,
                          painted(row, "0123456789+", conflicts ? "." : "", colour));
    }
    text += is_used ? picture_row("bank", kMargin, header) + rows
                    : picture_row("", kMargin, fmt::format("banks {} to {} are idle", first, end - 1));
  }
  if (shown < map.passes.size())
    text += picture_row("", kMargin, "and " + counted(map.passes.size() - shown, "more pass"));
  return text + picture_row("", kMargin, "7 the lane served   7+ it and later lanes   . an idle bank");
}

std::string bar_of(const Leg& leg, double cycles_a_letter) {
  std::string bar;
  double elapsed = 0;
  for (std::size_t stage = 0; stage < kStages.size(); ++stage) {
    elapsed += leg.cycles[stage];
    bar.resize(std::max<std::size_t>(bar.size(), std::lround(elapsed / cycles_a_letter)), kStages[stage].letter);
  }
  return bar;
}

}  // namespace

std::string lanes_text(const Instruction& instruction, const Config& config, bool colour) {
  return instruction.site().space == Space::Shared ? banks_text(instruction, config, colour)
                                                   : lines_text(instruction, config, colour);
}

std::string journey_text(const Instruction& instruction, const Config& config, bool colour) {
  constexpr std::size_t kWidestBar = 54;
  constexpr std::size_t kRoomForBarAndLabel = 69;
  constexpr std::size_t kBars = 4;
  const Journey journey = follow(instruction.request(), instruction.site(), config);
  std::string text = wrap(journey.sentence, "  ");
  if (journey.legs.empty()) return text;
  const Leg& slowest = journey.legs[journey.slowest];
  const std::size_t last = journey.legs.size() - 1;
  const auto label_of = [](const Leg& leg) { return fmt::format(" {:.0f} {}", leg.total, describe(leg.served_by)); };
  std::size_t width = kWidestBar;
  for (const Leg& leg : journey.legs) width = std::min(width, kRoomForBarAndLabel - label_of(leg).size());
  text += '\n';
  for (std::size_t index = 0; index <= last; ++index) {
    // A few, evenly spread, and the slowest.
    if (index % divide_rounding_up(last + 1, kBars) != 0 && index != journey.slowest) continue;
    const Leg& leg = journey.legs[index];
    const std::string bar = bar_of(leg, std::max(slowest.total, 1.0) / static_cast<double>(width));
    text += picture_row(fmt::format("{} of {}", index + 1, last + 1), 10,
                        painted(bar, "LxfD", ".w", colour) + label_of(leg));
  }
  TextTable stages("llr");
  stages.add_row({"", last > 0 ? "The slowest" : "Where", "cycles"});
  for (std::size_t stage = 0; stage < kStages.size(); ++stage) {
    if (slowest.cycles[stage] < 0.5) continue;
    stages.add_row({std::string(1, kStages[stage].letter), std::string(kStages[stage].label),
                    fmt::format("{:.0f}", slowest.cycles[stage])});
  }
  return text + '\n' + stages.render(11);
}

}  // namespace warpline
