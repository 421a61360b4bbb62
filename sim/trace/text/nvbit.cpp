#include "sim/trace/text/nvbit.h"

#include <algorithm>
#include <optional>

#include "sim/base/parse_error.h"
#include "sim/base/text.h"
#include "sim/trace/io/words.h"
#include "sim/trace/text/nvbit_launches.h"
#include "sim/trace/text/text_source.h"

namespace warpline {
namespace {

constexpr std::string_view kContextMarker = "MEMTRACE: CTX ";

// Reads past fixed words, given with single spaces between them.
void pass_over(Words& words, const char* fixed) {
  for (Words expected(fixed); !expected.done(); words.next()) {
    if (words.peek() != expected.next()) words.expected(fmt::format("'{}'", fixed).c_str());
  }
}

// From the kernel's name on. A demangled name can hold anything, so its end is sought from the right.
Launch parse_nvbit_launch(std::string_view text) {
  const std::size_t shape = text.rfind(" - grid size ");
  if (shape == text.npos) reject("the launch has no grid size");
  Launch launch{.name = std::string(text.substr(0, std::min(shape, text.rfind(" - grid launch id "))))};
  Words words(text.substr(shape));
  pass_over(words, "- grid size");
  launch.grid = words.triple("the grid's size");
  pass_over(words, "- block size");
  launch.block = words.triple("the block's size");
  pass_over(words, "- nregs");
  launch.registers = words.decimal("the number of registers");
  pass_over(words, "- shmem");
  launch.static_shared = words.decimal("the bytes of shared memory");
  pass_over(words, "- cuda stream id");
  launch.stream = words.difference("a stream");
  check_launch_shape(launch);
  return launch;
}

NvbitAccess parse_nvbit_access(Words words) {
  NvbitAccess access;
  pass_over(words, "CTA");
  access.block = words.triple("a block");
  pass_over(words, "- warp");
  access.slot = words.decimal("a warp", UINT8_MAX);
  pass_over(words, "-");
  access.opcode = words.next();
  pass_over(words, "-");
  for (Address& address : access.addresses) address = words.hex("one of 32 addresses");
  return access;
}

// NVBit 1.4 marks its lines with no prefix.
std::size_t find_old_access(std::string_view text) {
  const std::size_t warp = text.find(" - warp ");
  return warp == text.npos ? warp : text.rfind("CTA ", warp);
}

std::size_t find_old_launch(std::string_view line) {
  return line.find(" - grid size ") == line.npos ? line.npos : line.find("Kernel ");
}

class NvbitSource : public TextSource {
 public:
  NvbitSource(InputStream input, const ReadOptions& options)
      : TextSource("nvbit", "only the unchanged mem_trace tool's layout can be read", std::move(input), options) {}

 private:
  std::optional<Event> read_event() override {
    while (!launches_.has_finished() && !at_end_) {
      at_end_ = !std::exchange(read_again_, false) && !input_.next_line(line_);
      at_end_ ? launches_.finish_all() : read_line(line_);
    }
    if (!launches_.has_finished()) return std::nullopt;
    return launches_.take_finished();
  }

  void read_line(std::string_view line) {
    const std::size_t marker = line.find(kContextMarker);
    if (marker == line.npos && find_old_access(line) == line.npos && find_old_launch(line) == line.npos) return;
    // The last address would still read as a number with some of its digits gone.
    if (!input_.line_ended() && trim(line).size() - trim(line).rfind(' ') != sizeof "0x0123456789abcdef") {
      return pass_cut_line();
    }
    try {
      marker != line.npos ? read_marked_line(line.substr(marker + kContextMarker.size())) : read_old_line(line);
    } catch (const ParseError&) {
      if (input_.line_ended()) throw;
      pass_cut_line();
    }
  }

  // The tool prints through the program's own buffer, so a program that stops early leaves half a line.
  void pass_cut_line() {
    info_.notes.push_back(fmt::format(
        "{}: the last line is cut short, and was left out; the last kernel may lack accesses", input_.position()));
  }

  void read_marked_line(std::string_view text) {
    Words words(text);
    if (words.peek().ends_with(',')) return;  // "CTX 0x..., Inspecting function"
    const std::uint64_t context = words.hex("a context");
    pass_over(words, "-");
    if (words.peek() == "LAUNCH") {
      constexpr std::string_view kName = " - Kernel name ";
      constexpr std::string_view kId = " - grid launch id ";
      const std::size_t name = text.find(kName);
      const std::size_t id = text.rfind(kId);
      if (name == text.npos) reject("the launch has no kernel name");
      std::optional<std::uint64_t> number;
      if (id != text.npos) number = Words(text.substr(id + kId.size())).decimal("a launch's number", UINT64_MAX);
      return announce(context, number, text.substr(name + kName.size()));
    }
    pass_over(words, "grid_launch_id");
    const std::uint64_t id = words.decimal("a launch's number", UINT64_MAX);
    pass_over(words, "-");
    add(context, id, words.rest());
  }

  // This layout has no ids: a launch's accesses follow its line.
  void read_old_line(std::string_view line) {
    const std::size_t launch = find_old_launch(line);
    if (launch == line.npos) return add(0, 0, line.substr(find_old_access(line)));
    announce(0, std::nullopt, line.substr(launch + std::string_view("Kernel ").size()));
    launches_.finish_open();
  }

  void announce(std::uint64_t context, std::optional<std::uint64_t> id, std::string_view text) {
    Launch launch = parse_nvbit_launch(text);
    launch.origin = input_.position();
    launches_.announce(context, id, std::move(launch));
  }

  void add(std::uint64_t context, std::uint64_t id, std::string_view text) {
    NvbitKernel* kernel = launches_.find(context, id);
    if (kernel == nullptr) {
      launches_.finish_before(context, id);
      // A fault in a kernel's first line must not cost the kernel before it.
      read_again_ = launches_.has_finished();
      if (read_again_) return;
    }
    const NvbitAccess access = parse_nvbit_access(Words(text));
    if (kernel == nullptr) kernel = &launches_.start(context, id, input_.position());
    kernel->add(access);
  }

  NvbitLaunches launches_{store_, info_.notes};
  std::string_view line_;
  bool read_again_ = false;
  bool at_end_ = false;
};

}  // namespace

bool starts_nvbit_trace(std::string_view start) {
  return start.find("MEMTRACE: ") != start.npos || start.find("NVBit (NVidia Binary") != start.npos ||
         find_old_access(start) != start.npos || start.find(" - grid size ") != start.npos;
}

std::unique_ptr<Source> open_nvbit_trace(InputStream input, const ReadOptions& options) {
  return std::make_unique<NvbitSource>(std::move(input), options);
}

}  // namespace warpline
