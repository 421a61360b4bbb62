#include "sim/trace/accelsim/source.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <variant>

#include "sim/base/files.h"
#include "sim/base/parse_error.h"
#include "sim/base/text.h"
#include "sim/trace/accelsim/kernel_file.h"
#include "sim/trace/io/words.h"

namespace warpline::accelsim {
namespace {

namespace fs = std::filesystem;

// A launch, by its file, or a memory operation.
using ListedCommand = std::variant<fs::path, Event>;

Device target_of(const KernelHeader& header) {
  return {.compute_capability = header.compute_capability, .is_code_target = header.compute_capability != 0};
}

class TraceSource : public Source {
 public:
  TraceSource(std::deque<ListedCommand> commands, std::vector<std::string> notes, const ReadOptions& options,
              const std::string& list = "")
      : commands_(std::move(commands)), info_{.format = "accelsim", .notes = std::move(notes)}, options_(options) {
    if (!list.empty()) info_.files.push_back(list);
    for (const ListedCommand& command : commands_) {
      if (const auto* path = std::get_if<fs::path>(&command)) info_.files.push_back(path->string());
    }
    for (const std::string& file : info_.files) protect_input(file);
    // The first header that can be read is the only hint at the GPU.
    for (const ListedCommand& command : commands_) {
      const auto* path = std::get_if<fs::path>(&command);
      if (path == nullptr) continue;
      try {
        info_.device = target_of(KernelFile(InputStream(*path)).header());
        break;
      } catch (const Error&) {
        if (!options_.salvage) throw;
      }
    }
  }

  TraceSource(InputStream input, const ReadOptions& options) : TraceSource({}, {}, options) {
    only_file_.emplace(std::move(input));
    info_.device = target_of(only_file_->header());
  }

  const SourceInfo& info() const override { return info_; }

  std::optional<Event> next() override {
    while (only_file_ || !commands_.empty()) {
      try {
        return take_command();
      } catch (const Error& error) {
        if (!options_.salvage) throw;
        info_.notes.push_back(salvage_note("left out a damaged kernel", error.what()));
      }
    }
    return std::nullopt;
  }

 private:
  Event take_command() {
    if (only_file_) {
      KernelFile file = std::move(*only_file_);
      only_file_.reset();
      return std::move(file).read(store_);
    }
    const ListedCommand command = std::move(commands_.front());
    commands_.pop_front();
    if (const auto* event = std::get_if<Event>(&command)) return *event;
    KernelFile file{InputStream(std::get<fs::path>(command))};
    const Launch& launch = file.header().launch;
    if (options_.wanted && !options_.wanted(launch)) return KernelBuilder(store_).finish(launch);
    return std::move(file).read(store_);
  }

  std::deque<ListedCommand> commands_;
  std::optional<KernelFile> only_file_;
  SourceInfo info_;
  ReadOptions options_;
  FrameStore store_;
};

bool names_kernel_file(std::string_view name) {
  return name.starts_with("kernel") && name.find(".trace") != std::string_view::npos;
}

// People compress or unpack the kernels and leave the list as it was.
fs::path listed_file(const fs::path& folder, std::string_view name) {
  fs::path path = folder / name;
  std::error_code ignored;
  if (is_regular_file(path, ignored)) return path;
  const bool packed = path.extension() == ".xz" || path.extension() == ".gz" || path.extension() == ".zst";
  for (const char* ending : {"", ".xz", ".gz", ".zst"}) {
    fs::path other = (packed ? fs::path(path).replace_extension() : path).string() + ending;
    if (is_regular_file(other, ignored)) return other;
  }
  reject("the list names {}, which is missing", shorten(path.string(), 200));
}

std::optional<ListedCommand> parse_command(std::string_view line, const fs::path& folder) {
  if (line.starts_with("kernel") || line.find(".trace") != line.npos) return listed_file(folder, line);
  const std::vector<std::string_view> fields = split(line, ',');
  if (fields[0] != "MemcpyHtoD" && fields[0] != "MemcpyDtoH" && fields[0] != "cudaMalloc") return std::nullopt;
  if (fields.size() < 3) reject("expected {},ADDRESS,BYTES", fields[0]);
  const Address address = Words(fields[1]).hex("an address");
  const Bytes size = Words(fields[2]).decimal("a count of bytes", ~address);
  if (fields[0] == "cudaMalloc") return Allocation{.base = address, .size = size};
  if (fields[0] == "MemcpyDtoH") return MemoryCopy{Direction::DeviceToHost, 0, address, size};
  return MemoryCopy{Direction::HostToDevice, address, 0, size};
}

// Digits compare as numbers, so kernel-10 comes after kernel-9.
struct ByKernelNumber {
  bool operator()(const std::string& left, const std::string& right) const {
    return strverscmp(left.c_str(), right.c_str()) < 0;
  }
};

}  // namespace

bool starts_kernel_file(std::string_view start) {
  start = trim(start);
  return start.starts_with("-kernel ") || (start.starts_with('-') && start.find("\n-grid dim") != start.npos);
}

bool starts_command_list(std::string_view start) {
  const std::string_view line = trim(start).substr(0, trim(start).find('\n'));
  return line.starts_with("MemcpyHtoD,") || line.starts_with("cudaMalloc,") ||
         (names_kernel_file(line) && line.find(' ') == line.npos);
}

std::unique_ptr<Source> open_kernel_file(InputStream input, const ReadOptions& options) {
  return std::make_unique<TraceSource>(std::move(input), options);
}

std::unique_ptr<Source> open_command_list(InputStream input, const fs::path& folder, const ReadOptions& options) {
  std::deque<ListedCommand> commands;
  std::vector<std::string> notes;
  std::uint64_t unknown = 0;
  std::string first_unknown;
  for (std::string_view line; input.next_line(line);) {
    line = trim(line);
    if (line.empty() || line.starts_with('#')) continue;
    try {
      if (std::optional<ListedCommand> command = parse_command(line, folder)) {
        commands.push_back(std::move(*command));
      } else if (unknown++ == 0) {
        first_unknown = fmt::format("{}, '{}'", input.position(), shorten(line, 40));
      }
    } catch (const ParseError& error) {
      const std::string message =
          fmt::format("{}: {}; correct the list, or read the rest with --salvage", input.position(), error.what());
      if (!options.salvage) throw Error(message);
      notes.push_back(salvage_note("left out a command", message));
    }
  }
  if (unknown > 0)
    notes.push_back(fmt::format("unknown commands ignored: {}; the first is {}", unknown, first_unknown));
  return std::make_unique<TraceSource>(std::move(commands), std::move(notes), options, input.name());
}

std::unique_ptr<Source> open_folder(const fs::path& folder, const ReadOptions& options) {
  std::vector<std::string> lists;
  std::map<std::string, fs::path, ByKernelNumber> kernels;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename().string();
    if (name == "kernelslist.g") return open_command_list(InputStream(entry.path()), folder, options);
    if (name.starts_with("kernelslist")) lists.push_back(name);
    if (const std::size_t ending = name.rfind(".trace"); ending != name.npos) {
      // One file for each kernel, where both its raw and its grouped form are there.
      fs::path& chosen = kernels[name.substr(0, ending)];
      chosen = std::max(chosen, entry.path());
    }
  }
  if (error) fail("{}: cannot list it ({}); check the path", folder.string(), error.message());
  std::ranges::sort(lists);
  if (lists.size() > 1) fail("{}: holds several command lists ({}); name one", folder.string(), join(lists, ", "));
  if (lists.size() == 1) return open_command_list(InputStream(folder / lists[0]), folder, options);
  if (kernels.empty() && is_regular_file(folder / "traces" / "kernelslist.g", error)) {
    return open_folder(folder / "traces", options);
  }
  if (kernels.empty()) fail("{}: this folder has no kernelslist.g and no .traceg files; name a file", folder.string());
  std::deque<ListedCommand> commands;
  for (const auto& kernel : kernels) commands.emplace_back(kernel.second);
  return std::make_unique<TraceSource>(std::move(commands), std::vector<std::string>(), options);
}

}  // namespace warpline::accelsim
