#include "tools/warpline/caller.h"

#include <vector>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/input/data_file.h"

namespace warpline::cli {
namespace {

std::function<void(const std::string&)>& message_shower() {
  static std::function<void(const std::string&)> show;
  return show;
}

}  // namespace

Caller::Caller(std::filesystem::path program_folder, ProgramRunner run_program, std::stop_token stop_token)
    : programs({[this] { return runtime_stand_in(); }, inform, std::move(run_program)}),
      program_folder_(std::move(program_folder)),
      stop_(std::move(stop_token)) {}

std::optional<std::filesystem::path> Caller::own_library(const std::string& name) const {
  for (const auto& folder : {program_folder_, program_folder_ / WARPLINE_LIB_FROM_BIN / "warpline"}) {
    if (exists(folder / name)) return (folder / name).lexically_normal();
  }
  return std::nullopt;
}

std::filesystem::path Caller::runtime_stand_in() const {
  if (const auto library = own_library("libwarpline_runtime.so")) return *library;
  fail("libwarpline_runtime.so is not beside this program; build or install warpline again");
}

std::shared_ptr<const PatternData> Caller::data_in(const std::string& file) {
  const std::lock_guard lock(data_mutex_);
  return held_data.emplace(file, read_data(file, held_data)).first->second;
}

void send_messages_to(std::function<void(const std::string&)> show) { message_shower() = std::move(show); }

void warn(std::string_view text) { inform(fmt::format("warning: {}", text)); }

void inform(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) lines.push_back(printable(line));
  message_shower()(join(lines, "\n"));
}

}  // namespace warpline::cli
