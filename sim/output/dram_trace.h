#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <queue>
#include <vector>

#include "sim/config/config.h"
#include "sim/model/observer.h"
#include "sim/output/output_file.h"

namespace warpline {

enum class DramTraceFormat : std::uint8_t { Ramulator2, Dramsim3 };

struct DramTraceOptions {
  DramTraceFormat format = DramTraceFormat::Ramulator2;
  Bytes burst = kSectorBytes;  // what one line stands for: a power of two, from a sector to kLargestLine
  double clock_mhz = 1000;     // of the DRAM, in whose cycles DRAMsim3 counts
};

// Writes what reaches DRAM, in order of time, as the input of a DRAM simulator.
class DramTraceWriter : public Observer {
 public:
  DramTraceWriter(const std::filesystem::path& path, const DramTraceOptions& options, double sm_clock_mhz);

  void dram(const DramEvent& event) override;

  // The file appears only now.
  void commit();

 private:
  struct Transfer {
    double cycle;
    std::uint64_t order;
    Address address;
    bool write;

    bool operator>(const Transfer& other) const {
      return cycle != other.cycle ? cycle > other.cycle : order > other.order;
    }
  };

  void write_earliest();

  OutputFile file_;
  DramTraceOptions options_;
  double dram_cycles_per_cycle_;
  std::priority_queue<Transfer, std::vector<Transfer>, std::greater<>> pending_;
  std::uint64_t transfers_ = 0;
  double latest_cycle_ = 0;
};

}  // namespace warpline
