#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "sim/config/config.h"
#include "sim/model/time.h"
#include "sim/stream/kernel.h"

namespace warpline {

// One bulk or tensor copy, from its instruction until its last byte has landed.
struct Copy {
  const Site* site = nullptr;
  Record record;
  BoxPlace box;
  std::uint32_t warp = 0;  // of the SM
  std::uint64_t block = 0;
  std::uint64_t cluster = 0;
  Ticks issued = 0;
  Ticks done = 0;              // as far as is known
  std::uint32_t sectors = 0;   // that reach each receiver of a load
  std::uint32_t unlanded = 1;  // bursts, and one more until the last has been taken

  bool loads() const { return site->kind == Kind::BulkLoad || site->kind == Kind::TensorLoad; }
  bool stores() const { return site->kind == Kind::BulkStore || site->kind == Kind::TensorStore; }
  bool reduces() const { return site->kind == Kind::BulkReduction || site->kind == Kind::TensorReduction; }
  bool prefetches() const { return site->kind == Kind::BulkPrefetch || site->kind == Kind::TensorPrefetch; }
  bool is_multicast() const { return loads() && std::popcount(record.receivers) > 1; }
  Bytes bytes() const { return site->tensor ? site->tensor->box_bytes() : record.operand; }
};

// One request of a copy, within one line.
struct CopyPiece {
  Address first = 0;
  std::uint32_t bytes = 0;
  enum class Use : std::uint8_t {
    Data,
    Padding,    // is read in place of the part of a row that lies outside its tensor
    Blank,      // is read in place of a row that lies wholly outside
    Promotion,  // only comes into L2
  };
  Use use = Use::Data;

  std::uint32_t sectors() const { return divide_rounding_up(first % kSectorBytes + bytes, kSectorBytes); }

  // On the link into an SM. The packets of a multicast have a least size, and more if the receiver must change them.
  std::uint32_t sectors_delivered(const Copy& copy) const {
    if (use == Use::Promotion) return 0;
    if (!copy.is_multicast()) return sectors();
    return std::max(sectors(), use != Use::Data || (copy.site->tensor && copy.site->tensor->is_rounded) ? 3U : 2U);
  }
};

// An SM's copy engine. It takes its copies in order, and makes a request of each piece, at a fixed rate and with a
// limit on those in flight. It goes a burst of pieces at a time.
class CopyEngine {
 public:
  struct Burst {
    Copy& copy;
    std::uint64_t number;  // for land()
    std::span<const CopyPiece> pieces;
    Ticks start;
    bool is_first;
    bool is_last;
  };

  CopyEngine(const CopyConfig& keys, Bytes line_size);

  void add(const Copy& copy);

  // When it can send more. Empty if it has nothing to send, or waits for replies.
  std::optional<Ticks> ready_at() const;

  // Call only when it is ready.
  Burst take_burst(Ticks now);

  // Each burst lands once. Returns its copy if that is now whole; the pointer lasts until the next burst is taken.
  const Copy* land(std::uint64_t burst, Ticks done);

  Ticks request_time() const { return request_time_; }
  Ticks busy() const { return std::max(time_.busy, starts_.busy); }

 private:
  struct Flight {
    Copy* copy;
    std::uint32_t requests;
    std::optional<Ticks> done;
  };

  void list_pieces(Copy& copy);
  void add_row(const Copy& copy, const TensorShape& tensor, const BoxRow& row);
  void add_stretch(Address first, Bytes size, CopyPiece::Use use);
  void add_range(Address first, Bytes size, CopyPiece::Use use);

  Bytes line_size_;
  Ticks latency_;
  Ticks start_time_;
  Ticks request_time_;
  std::uint32_t depth_;
  Resource time_;
  Resource starts_;
  std::deque<Copy> copies_;
  std::size_t sent_copies_ = 0;  // at the front
  std::vector<BoxRow> rows_;
  std::vector<CopyPiece> pieces_;  // of the copy in hand
  std::size_t sent_pieces_ = 0;
  Bytes listed_ = 0;  // how far that has got in shared memory
  std::deque<Flight> flights_;
  std::uint64_t first_flight_ = 0;
  std::uint32_t in_flight_ = 0;
};

}  // namespace warpline
