#include "sim/input/open_input.h"

#include "sim/base/error.h"
#include "sim/trace/accelsim/source.h"
#include "sim/trace/wlt/reader.h"

namespace warpline {

std::unique_ptr<Source> open_input(const std::filesystem::path& path, const InputOptions& options) {
  const ReadOptions reading{.salvage = options.salvage};
  if (std::error_code ignored; is_directory(path, ignored)) return accelsim::open_folder(path, reading);
  InputStream input(path);
  const std::string_view start = input.peek(64 * kKiB);
  if (wlt::starts_trace(start)) return wlt::open_trace(std::move(input).into_file(), reading);
  if (accelsim::starts_kernel_file(start)) return accelsim::open_kernel_file(std::move(input), reading);
  if (accelsim::starts_command_list(start)) {
    return accelsim::open_command_list(std::move(input), path.parent_path(), reading);
  }
  fail("{}: not in a format that warpline reads; docs/traces.md lists them", input.name());
}

}  // namespace warpline
