#pragma once

#include <array>

#include "sim/stream/instruction_mix.h"

namespace warpline {

// Instructions that access no memory, in a form that can be added up and shared out.
struct Work {
  double instructions = 0;
  double cycles = 0;  // of a warp that has its SM to itself
  double jumps = 0;
  std::array<double, kPipes> uses{};
  double empty_accesses = 0;

  // The code that a fix adds. The counts are those of nvcc's code for compute capability 9.0.
  static Work on(Pipe pipe, double instructions);
  static Work indices(double instructions) { return on(Pipe::Integer, instructions); }
  static Work turn_of_loop();
  static Work sum_over(unsigned lanes);
  static Work predicated_off(unsigned loads, unsigned stores);

  double uses_of(Pipe pipe) const { return uses[static_cast<std::size_t>(pipe)]; }

  // The part that works on data, and so stays when indices and branches are shared among several elements.
  Work on_data() const;
  Work without_shuffles() const;

  Work& operator+=(const Work& other);
  Work operator+(const Work& other) const { return Work(*this) += other; }
  Work operator*(double factor) const;
};

}  // namespace warpline
