#include "sim/trace/text/dinero.h"

#include <algorithm>
#include <array>
#include <map>

#include "sim/base/parse_error.h"
#include "sim/base/text.h"
#include "sim/trace/io/words.h"
#include "sim/trace/text/text_source.h"

namespace warpline {
namespace {

struct DineroLabel {
  Kind kind;
  const char* name;
};

constexpr std::array<DineroLabel, 6> kDineroLabels = {{{Kind::Load, "read"},
                                                       {Kind::Store, "write"},
                                                       {Kind::Unmodelled, "instruction fetch"},
                                                       {Kind::Load, "miscellaneous"},
                                                       {Kind::Unmodelled, "copy back"},
                                                       {Kind::Unmodelled, "invalidate"}}};

struct DineroAccess {
  std::size_t label = 0;
  Address address = 0;
  Bytes size = 4;
};

DineroAccess parse_dinero_line(std::string_view line) {
  Words words(line);
  const std::string_view label = words.peek();
  const std::size_t letter = label.size() == 1 ? std::string_view("rwimcvRWIMCV").find(label[0]) : label.npos;
  if (letter == label.npos) {
    return {words.hex("a label from 0 to 5", kDineroLabels.size() - 1), words.hex("an address") / 4 * 4};
  }
  words.next();
  const DineroAccess access{letter % kDineroLabels.size(), words.hex("an address"),
                            words.hex("a size of at most 0x10000", 64 * kKiB)};
  if (access.size == 0 && kDineroLabels[access.label].kind != Kind::Unmodelled) reject("an access has no bytes");
  return access;
}

class DineroSource : public TextSource {
 public:
  DineroSource(InputStream input, const ReadOptions& options)
      : TextSource("dinero", "a line is a label and a hexadecimal address, as in '0 1000'", std::move(input), options) {
  }

 private:
  std::optional<Event> read_event() override {
    for (std::string_view line; input_.next_line(line);) {
      line = trim(line);
      if (!line.empty() && !line.starts_with('#')) add(parse_dinero_line(line));
    }
    if (sites_.empty()) return std::nullopt;
    sites_.clear();
    return builder_.finish({.name = "dinero",
                            .block = {options_.warp_size},
                            .warp_size = options_.warp_size,
                            .notes = {"a Dinero trace has no threads: one warp makes its accesses, one after another"},
                            .origin = input_.name()});
  }

  // Lanes share an access that no single lane could make, being too wide or misaligned.
  void add(const DineroAccess& access) {
    const DineroLabel& label = kDineroLabels[access.label];
    const bool modelled = has_lanes(label.kind);
    const std::uint16_t width = modelled ? 1U << std::countr_zero(access.address | access.size | 16) : 0;
    const auto [site, added] = sites_.try_emplace({access.label, width});
    if (added) {
      site->second = builder_.add_site({.pc = access.label,
                                        .kind = label.kind,
                                        .space = modelled ? Space::Global : Space::None,
                                        .width = width,
                                        .opcode = label.name});
    }
    Record record = record_without_registers(label.kind);
    record.base = access.address;
    for (Bytes left = modelled ? access.size / width : 1; left > 0;) {
      const unsigned lanes = std::min<Bytes>(left, options_.warp_size);
      record.site = site->second;
      record.mask = first_lanes(lanes);
      record.stride = width;
      builder_.add(0, record);
      record = {.base = record.base + lanes * width, .continues = true};
      left -= lanes;
    }
  }

  KernelBuilder builder_{store_};
  std::map<std::pair<std::size_t, std::uint16_t>, std::uint32_t> sites_;  // by label and width
};

}  // namespace

bool starts_dinero_trace(std::string_view start) {
  for (const std::string_view line : split(trim(start).substr(0, 4 * kKiB), '\n')) {
    if (trim(line).empty() || line.starts_with('#')) continue;
    try {
      parse_dinero_line(trim(line.substr(0, line.find('\r'))));
      return true;
    } catch (const ParseError&) {
      break;
    }
  }
  return false;
}

std::unique_ptr<Source> open_dinero_trace(InputStream input, const ReadOptions& options) {
  return std::make_unique<DineroSource>(std::move(input), options);
}

}  // namespace warpline
