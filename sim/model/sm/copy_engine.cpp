#include "sim/model/sm/copy_engine.h"

#include <algorithm>

#include "sim/base/error.h"

namespace warpline {

CopyEngine::CopyEngine(const CopyConfig& keys, Bytes line_size)
    : line_size_(line_size),
      latency_(ticks(keys.latency)),
      start_time_(ticks(keys.start_interval)),
      request_time_(ticks(keys.request_interval)),
      depth_(keys.depth) {}

void CopyEngine::add(const Copy& copy) {
  // No GPU's shared memory holds more than this.
  constexpr Bytes kLargestCopy = 16 * kMiB;
  if (copy.bytes() > kLargestCopy) {
    fail("a bulk copy of {} bytes is past the limit of {}; check the trace with 'warpline info'", copy.bytes(),
         format_size(kLargestCopy));
  }
  copies_.push_back(copy);
}

std::optional<Ticks> CopyEngine::ready_at() const {
  if (sent_copies_ == copies_.size()) return std::nullopt;
  const Ticks ready =
      std::max({time_.free_at, copies_[sent_copies_].issued + latency_, sent_pieces_ == 0 ? starts_.free_at : 0});
  if (in_flight_ < depth_) return ready;
  const std::optional<Ticks>& oldest = flights_.front().done;
  return oldest ? std::optional(std::max(ready, *oldest)) : std::nullopt;
}

CopyEngine::Burst CopyEngine::take_burst(Ticks now) {
  constexpr std::size_t kLongestBurst = 8;
  for (; !flights_.empty() && flights_.front().done.value_or(~Ticks{0}) < now + kCycle; flights_.pop_front()) {
    in_flight_ -= flights_.front().requests;
    ++first_flight_;
  }
  for (; sent_copies_ > 0 && copies_.front().unlanded == 0; --sent_copies_) copies_.pop_front();

  Copy& copy = copies_[sent_copies_];
  const bool is_first = sent_pieces_ == 0;
  if (is_first) {
    list_pieces(copy);
    starts_.book(now, start_time_);
  }
  const std::size_t count = std::min({kLongestBurst, pieces_.size() - sent_pieces_, std::size_t{depth_ - in_flight_}});
  const std::span<const CopyPiece> pieces = std::span(pieces_).subspan(sent_pieces_, count);
  const Ticks start = time_.book(now, count * request_time_);
  sent_pieces_ += count;
  const bool is_last = sent_pieces_ == pieces_.size();
  if (is_last) {
    sent_pieces_ = 0;
    ++sent_copies_;
  } else {
    ++copy.unlanded;
  }
  // Even an empty burst takes room, so that the oldest flight always frees some.
  flights_.push_back({&copy, static_cast<std::uint32_t>(std::max<std::size_t>(count, 1))});
  in_flight_ += flights_.back().requests;
  return {copy, first_flight_ + flights_.size() - 1, pieces, start, is_first, is_last};
}

const Copy* CopyEngine::land(std::uint64_t burst, Ticks done) {
  Flight& flight = flights_[burst - first_flight_];
  flight.done = done;
  flight.copy->done = std::max(flight.copy->done, done);
  return --flight.copy->unlanded == 0 ? flight.copy : nullptr;
}

void CopyEngine::add_range(Address first, Bytes size, CopyPiece::Use use) {
  while (size > 0) {
    const Bytes part = std::min(size, line_size_ - first % line_size_);
    pieces_.push_back({first, static_cast<std::uint32_t>(part), use});
    first += part;
    size -= part;
  }
}

// Pieces end where a line of shared memory does too, so a sector that two of those share moves twice.
void CopyEngine::add_stretch(Address first, Bytes size, CopyPiece::Use use) {
  constexpr Bytes kSharedLine = 128;
  while (size > 0) {
    const Bytes part = std::min(size, kSharedLine - listed_ % kSharedLine);
    // Padding is one request, wherever its stand-in lies.
    const Address whole = std::min(first - first % kSectorBytes,
                                   first - first % kSharedLine + kSharedLine - round_up(part, kSectorBytes));
    add_range(use == CopyPiece::Use::Data ? first : whole, part, use);
    listed_ += part;
    first += part;
    size -= part;
  }
}

void CopyEngine::add_row(const Copy& copy, const TensorShape& tensor, const BoxRow& row) {
  using Use = CopyPiece::Use;
  // A GPU reads padding from the start of the tensor's row, and from one of the first rows if that lies outside.
  constexpr std::uint64_t kStandInRows = 8;
  Address stand_in = copy.record.base;
  for (unsigned i = 1; i < tensor.rank; ++i) {
    const auto index = static_cast<std::uint64_t>(row.index[i]);
    stand_in += (index < tensor.sizes[i] ? index : index % std::min<std::uint64_t>(tensor.sizes[i], kStandInRows)) *
                tensor.strides[i];
  }
  const auto pad = [&](Bytes size) {
    if (copy.loads()) return add_stretch(stand_in, size, row.inside > 0 ? Use::Padding : Use::Blank);
    listed_ += size;
  };
  pad(row.before);
  add_stretch(row.first_inside(), row.inside, Use::Data);
  pad(tensor.row_bytes() - row.before - row.inside);

  // A miss fetches no more than its line, so a larger promotion asks for the lines beside the row.
  const Bytes unit = copy.site->l2_fetch;
  if (unit <= line_size_ || !copy.loads() || row.inside == 0) return;
  const Address first = row.first_inside() / line_size_ * line_size_,
                end = round_up(row.first_inside() + row.inside, line_size_);
  add_range(first - first % unit, first % unit, Use::Promotion);
  add_range(end, (unit - end % unit) % unit, Use::Promotion);
}

void CopyEngine::list_pieces(Copy& copy) {
  pieces_.clear();
  listed_ = 0;
  if (const std::optional<TensorShape>& tensor = copy.site->tensor) {
    list_rows(*tensor, copy.record.base, copy.box, rows_);
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      listed_ = row * tensor->shared_pitch();
      add_row(copy, *tensor, rows_[row]);
    }
  } else {
    add_stretch(copy.record.base, copy.record.operand, CopyPiece::Use::Data);
  }
  for (const CopyPiece& piece : pieces_) copy.sectors += piece.sectors_delivered(copy);
}

}  // namespace warpline
