#pragma once

#include <filesystem>
#include <string>

#include "sim/sweep/sweep.h"

namespace warpline {

// Where a sweep is saved: sweep.json lists its points, and points/ID.json is each one's result. Every file appears
// whole, and is named by what decides its content, so any number of processes may share the folder.
class SweepFolder {
 public:
  explicit SweepFolder(std::filesystem::path path) : path_(std::move(path)) {}

  const std::filesystem::path& path() const { return path_; }

  // Makes the folder if need be.
  void save_list(const Sweep& sweep) const;
  void save_result(const SweepPoint& point, const std::string& json) const;
  void save_failure(const SweepPoint& point) const;

  // Give a waiting point what was saved of it, if anything. A damaged result counts as none.
  void load_result(SweepPoint& point) const;
  void load_failure(SweepPoint& point) const;

  void forget_failure(const SweepPoint& point) const;

  // The sweep that was last started here, by this release or an earlier one. It needs none of its inputs.
  Sweep load() const;

 private:
  std::filesystem::path file_of(const SweepPoint& point, const char* ending) const;

  std::filesystem::path path_;
};

}  // namespace warpline
