#pragma once

#include <exception>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "sim/programs/programs.h"

namespace warpline::cli {

// Ends a command whose caller has asked it to stop. It is no Error, so a sweep does not take it for a point's.
struct Stopped : std::exception {};

// What a command needs of whoever runs it: the program, or Python.
class Caller {
 public:
  // `program_folder` holds the warpline program.
  Caller(std::filesystem::path program_folder, ProgramRunner run_program, std::stop_token stop_token = {});
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;

  // A library of ours, which lies beside the program in a build folder and in lib/warpline once installed.
  std::optional<std::filesystem::path> own_library(const std::string& name) const;
  std::filesystem::path runtime_stand_in() const;

  void throw_if_stopped() const {
    if (stop_.stop_requested()) throw Stopped();
  }

  // Reads a file of data once, however often a command opens its input. Threads may call it at once.
  std::shared_ptr<const PatternData> data_in(const std::string& file);

  bool wants_colour = false;
  Programs programs;
  DataByName held_data;  // stands in for the files of these names

 private:
  std::filesystem::path program_folder_;
  std::stop_token stop_;
  std::mutex data_mutex_;
};

// Says where every command's messages go. Any thread may then call `show`.
void send_messages_to(std::function<void(const std::string&)> show);

void warn(std::string_view text);
void inform(std::string_view text);

}  // namespace warpline::cli
