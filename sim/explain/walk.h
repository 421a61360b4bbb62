#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/explain/request.h"
#include "sim/run/run_request.h"

namespace warpline {

// One warp's requests in order, and what becomes of its lines in the L1 of its SM, where other warps run too.

// What a request did with a line. The sectors tell the rest.
enum class LineFate : std::uint8_t { Kept, Hit, Fetched, Written, Left };

struct WatchedLine {
  Address address = 0;
  std::size_t place = 0;  // in a picture; a line keeps it for as long as it stays
  LineFate fate = LineFate::Kept;
  bool is_held = false;  // after the request
  SectorMask valid = 0;
  SectorMask wanted = 0;
  SectorMask missing = 0;
  Level served_by = Level::L1;
};

struct Step {
  std::uint32_t site = 0;
  Request request;
  std::vector<WatchedLine> lines;  // those that the warp has used and L1 holds, and those that just passed or left
  std::size_t lines_in_l1 = 0;     // of all warps
  std::size_t left = 0;            // of the warp's lines, since its previous request
};

struct Walk {
  static constexpr std::size_t kMostSteps = 256;
  static constexpr std::size_t kMostPlaces = 48;  // beyond them, the lines used longest ago are not shown

  std::uint32_t sm = 0;
  std::vector<Step> steps;
  bool is_cut = false;  // the warp has more requests
};

struct WarpChoice {
  std::size_t launch = 0;  // its place among the source's
  std::uint64_t block = 0;
  std::uint32_t warp = 0;
};

// Simulates the launch with empty caches, for as long as the warp runs.
Walk walk_warp(RunRequest request, std::unique_ptr<Source> source, const WarpChoice& choice,
               const ProgressCallback& progress = {});

// "L1 has 3 of the 4 sectors, and 1 comes from DRAM. ..."
std::string step_sentence(const Step& step, const Site& site);

}  // namespace warpline
