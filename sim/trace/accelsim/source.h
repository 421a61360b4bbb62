#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "sim/stream/source.h"
#include "sim/trace/io/input_stream.h"
#include "sim/trace/read_options.h"

namespace warpline::accelsim {

// Whether a file that starts so is one kernel's trace, or a command list.
bool starts_kernel_file(std::string_view start);
bool starts_command_list(std::string_view start);

std::unique_ptr<Source> open_kernel_file(InputStream input, const ReadOptions& options);

// `folder` holds the files that the list names.
std::unique_ptr<Source> open_command_list(InputStream input, const std::filesystem::path& folder,
                                          const ReadOptions& options);

// Reads the folder's command list or, if it has none, its kernels in the order of their numbers.
std::unique_ptr<Source> open_folder(const std::filesystem::path& folder, const ReadOptions& options);

}  // namespace warpline::accelsim
