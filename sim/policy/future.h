#pragma once

#include <cstdint>
#include <vector>

#include "sim/policy/line_ids.h"

namespace warpline {

// How far a run has come, in terms that do not depend on its timing.
struct Moment {
  std::uint32_t stretch = 0;  // a kernel, or the copies between two
  // The records that its warps had issued at the start and at the end of this window.
  std::uint64_t records_before = 0;
  std::uint64_t records = 0;
};

// The lookups of one slice of a cache. A first pass records them, and in a later one they tell when each line is next
// needed. Other hits make other timing, so the later pass has its lookups in another order, and a few more or fewer.
// Each line therefore keeps its own place in the record.
class Future {
 public:
  static constexpr std::uint32_t kUnknownLine = LineIds::kUnknown;
  // From here on, a distance says that the line is never looked up again.
  static constexpr std::uint64_t kNeverAgain = std::uint64_t{1} << 63U;

  struct Lookup {
    std::uint16_t needs = 0;  // sectors whose old contents matter
    std::uint16_t writes = 0;
    std::uint32_t side = 0;  // the partition that is asked
  };

  // What one partition has of a line.
  struct Holding {
    std::uint16_t sectors = 0;
    std::uint16_t in_twin = 0;  // the sectors that the other has
    std::uint32_t side = 0;
    bool is_copy = false;
  };

  // `moment` must outlive it.
  explicit Future(const Moment& moment) : moment_(&moment) {}

  bool is_recording() const { return is_recording_; }

  // Records a lookup, or in a later pass strikes it off.
  void meet(std::uint64_t line, Lookup lookup);

  // Ends a pass.
  void rewind();

  std::uint32_t id_of(std::uint64_t line) const { return ids_.find(line); }

  // Ask the host for what distance() will need, in two steps with other work between them. They change nothing.
  void preload_line(std::uint32_t id) const {
    if (id != kUnknownLine) __builtin_prefetch(lines_.data() + id);
  }
  void preload_lookups(std::uint32_t id) const {
    if (id != kUnknownLine) __builtin_prefetch(entries_.data() + lines_[id].next);
  }

  // In lookups, until one needs what is held. Of lines that none needs, the one unused for longer is farther.
  std::uint64_t distance(std::uint32_t id, const Holding& held);

 private:
  struct Entry {
    std::uint32_t position : 31;  // among all lookups; while recording, the id of its line
    std::uint32_t side : 1;
    std::uint16_t needs;
    std::uint16_t writes;
  };
  // A line's entries that are still to come.
  struct Remainder {
    std::uint32_t next = 0;
    std::uint32_t end = 0;
    std::uint32_t last_met = 0;  // the position at its latest lookup in this pass
  };
  struct Milestone {
    Moment moment;
    std::uint32_t position;
  };

  static std::uint64_t doubt_of(const Entry& entry, const Holding& held, unsigned live);

  void record(std::uint64_t line, Lookup lookup);
  void sort_by_line();
  void follow_moment();
  void strike_off(Remainder& line, Lookup lookup);
  Remainder& remainder_of(std::uint32_t id);
  std::uint32_t start_of(std::uint32_t stretch) const;

  const Moment* moment_;
  bool is_recording_ = true;
  LineIds ids_;
  std::vector<Entry> entries_;
  std::vector<Remainder> lines_;  // by id
  std::vector<std::uint32_t> stretch_starts_;
  std::vector<Milestone> milestones_;

  Moment followed_;
  std::size_t passed_ = 0;  // milestones
  std::uint32_t now_ = 0;   // the position that this pass is thought to have reached
  std::uint32_t stretch_start_ = 0;
  std::uint32_t stretch_end_ = 0;
};

}  // namespace warpline
