#include "sim/trace/text/nvbit.h"

#include <algorithm>
#include <map>

#include "sim/base/text.h"
#include "sim/trace/io/parse_error.h"
#include "sim/trace/io/words.h"
#include "sim/trace/text/nvbit_kernel.h"
#include "sim/trace/text/text_source.h"

namespace warpline {
namespace {

constexpr std::string_view kContextMarker = "MEMTRACE: CTX ";
constexpr std::size_t kMostContexts = 64;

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
  struct Context {
    std::optional<Launch> announced;
    std::uint64_t launch_id = 0;
    std::unique_ptr<NvbitKernel> kernel;
  };

  std::optional<Event> read_event() override {
    while (std::exchange(read_again_, false) || input_.next_line(line_)) {
      if (KernelPtr finished = read_line(line_)) return finished;
    }
    for (auto& entry : contexts_) {
      Context& context = entry.second;
      if (context.kernel) return std::exchange(context.kernel, nullptr)->finish();
      if (std::exchange(context.announced, std::nullopt)) ++silent_launches_;
    }
    if (silent_launches_ > 0) {
      info_.notes.push_back(fmt::format("launches with no access, left out: {}", std::exchange(silent_launches_, 0)));
    }
    return std::nullopt;
  }

  // Returns the kernel that this line ends, if any.
  KernelPtr read_line(std::string_view line) {
    const std::size_t marker = line.find(kContextMarker);
    const bool ours = marker != line.npos || find_old_access(line) != line.npos || find_old_launch(line) != line.npos;
    if (!ours) return nullptr;
    // The last address would still read as a number with some of its digits gone.
    if (!input_.line_ended() && trim(line).size() - trim(line).rfind(' ') != sizeof "0x0123456789abcdef") {
      return pass_cut_line();
    }
    try {
      return marker != line.npos ? read_marked_line(line.substr(marker + kContextMarker.size())) : read_old_line(line);
    } catch (const ParseError&) {
      if (input_.line_ended()) throw;
      return pass_cut_line();
    }
  }

  // The tool prints through the program's own buffer, so a program that stops early leaves half a line.
  KernelPtr pass_cut_line() {
    info_.notes.push_back(
        fmt::format("{}: the last line is cut short, and was left out; the last kernel may lack "
                    "accesses",
                    input_.position()));
    return nullptr;
  }

  KernelPtr read_marked_line(std::string_view text) {
    Words words(text);
    if (words.peek().ends_with(',')) return nullptr;  // "CTX 0x..., Inspecting function"
    Context& context = context_of(words.hex("a context"));
    pass_over(words, "-");
    if (words.peek() == "LAUNCH") {
      constexpr std::string_view kName = " - Kernel name ";
      const std::size_t name = text.find(kName);
      if (name == text.npos) reject("the launch has no kernel name");
      announce(context, text.substr(name + kName.size()));
      return nullptr;
    }
    pass_over(words, "grid_launch_id");
    const std::uint64_t launch_id = words.decimal("a launch's number", UINT64_MAX);
    pass_over(words, "-");
    if (std::exchange(context.launch_id, launch_id) != launch_id && context.kernel) {
      read_again_ = true;
      return std::exchange(context.kernel, nullptr)->finish();
    }
    add_to(context, words.rest());
    return nullptr;
  }

  KernelPtr read_old_line(std::string_view line) {
    Context& context = context_of(0);
    if (const std::size_t launch = find_old_launch(line); launch != line.npos) {
      announce(context, line.substr(launch + std::string_view("Kernel ").size()));
      return context.kernel ? std::exchange(context.kernel, nullptr)->finish() : nullptr;
    }
    add_to(context, line.substr(find_old_access(line)));
    return nullptr;
  }

  Context& context_of(std::uint64_t id) {
    if (contexts_.size() == kMostContexts && !contexts_.contains(id)) reject("more than {} contexts", kMostContexts);
    return contexts_[id];
  }

  void announce(Context& context, std::string_view text) {
    Launch launch = parse_nvbit_launch(text);
    launch.origin = input_.position();
    if (std::exchange(context.announced, std::move(launch))) ++silent_launches_;
  }

  // Versions disagree on the number in a LAUNCH line, so new accesses belong to the latest one.
  void add_to(Context& context, std::string_view text) {
    const NvbitAccess access = parse_nvbit_access(Words(text));
    if (!context.kernel) {
      const Launch unknown{.name = fmt::format("launch {}", context.launch_id), .origin = input_.position()};
      context.kernel =
          std::make_unique<NvbitKernel>(context.announced.value_or(unknown), context.announced.has_value(), store_);
      context.announced.reset();
    }
    context.kernel->add(access);
  }

  std::map<std::uint64_t, Context> contexts_;
  std::string_view line_;
  bool read_again_ = false;  // the line ended one kernel and starts the next
  std::uint64_t silent_launches_ = 0;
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
