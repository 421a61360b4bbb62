// Copies of a box between a tensor and shared memory.
#include "sim/machine/instructions/copies.h"

#include "sim/machine/instructions/barrier_objects.h"
#include "sim/machine/instructions/families.h"
#include "sim/machine/instructions/memory.h"
#include "sim/machine/instructions/update.h"
#include "sim/machine/tensor_map.h"

namespace warpline::machine {
namespace {

constexpr Word kPieceBytes = 16;  // which a swizzle keeps together

class Box {
 public:
  // A copy with im2col has `offsets`, packed, which it adds to the place of each pixel.
  Box(Warp& warp, unsigned lane, Address map_address, const Row* coordinates, unsigned rank,
      std::optional<Word> offsets)
      : map(TensorMap::from(
            load_from<TensorMap::Words>(bytes_at(warp, lane, map_address, {.width = sizeof(TensorMap::Words)}, 64)))),
        row_bytes(map.box[0] * map.element_bytes()),
        warp_(warp),
        lane_(lane) {
    if (warp.unknowns) warp.unknowns->require_known_bytes("the tensor map");
    if (map.interleave != 0) warp.refuse("an interleaved tensor map");
    if (map.rank != rank || map.is_im2col != offsets.has_value() || (offsets && rank < 3) || row_bytes == 0 ||
        row_bytes % kPieceBytes != 0) {
      warp.fault(lane, "copies with a tensor map of another rank or kind; check how it was encoded");
    }
    shape_ = map.shape();
    if (shape_.box_bytes() > warp.grid.shared_bytes)
      warp.fault(lane, "copies a box that is larger than its shared memory; check the tensor map");
    for (unsigned i = 0; i < rank; ++i) place_.corner[i] = static_cast<std::int32_t>(coordinates[i][0]);
    if (!shape_.can_start_at(place_))
      warp.fault(lane, "starts a box at a place in its row that is no multiple of 16 bytes; check the first index");
    for (unsigned i = 0; offsets && i + 2 < rank; ++i) {
      place_.offsets[i] =
          static_cast<std::int32_t>(field_of(*offsets, i * map.bits_of_offset(), map.bits_of_offset(), false));
    }
  }

  Word bytes() const { return shape_.box_bytes(); }
  Word pitch() const { return shape_.shared_pitch(); }
  Word shared_bytes() const { return shape_.rows() * pitch(); }

  std::vector<BoxRow> rows() const {
    std::vector<BoxRow> listed;
    list_rows(shape_, map.base, place_, listed);
    return listed;
  }

  void record(Kind kind, const Source& policy, Record record = {}) const {
    record.mask = kLaneBit[lane_];
    record.base = map.base;
    const auto fetch = static_cast<std::uint16_t>(map.l2_promotion == 0 ? 0 : 32U << map.l2_promotion);
    warp_.recorder.add(*warp_.current, {kind, Space::Global, priority_of(warp_, policy), fetch, shape_}, record,
                       place_);
  }

  // Calls visit(bytes of shared memory, offset in the row) for each piece of the row that starts there.
  template <typename Visit>
  void for_each_piece(Word start, Touch touch, Visit visit) const {
    for (Word at = 0; at < row_bytes; at += kPieceBytes) {
      visit(bytes_at(warp_, lane_, swizzled(start + at, kPieceBytes << map.swizzle),
                     {Space::Shared, kPieceBytes, touch}, kPieceBytes),
            at);
    }
  }

  void fetch_row(const BoxRow& row, std::vector<std::byte>& bytes) const {
    constexpr std::uint16_t kNanInEveryType = 0x7ff7;
    for (Word at = 0; at < row_bytes; at += 2)
      store_to<std::uint16_t>(&bytes[at], map.fills_with_nan ? kNanInEveryType : 0);
    for_each_part(warp_, lane_, row.first_inside(), {Space::Global, row.inside}, 1,
                  [&](const std::byte* part, Word at, Word size) { std::memcpy(&bytes[row.before + at], part, size); });
    for (Word at = row.before; map.rounds_to_tf32 && at < row.before + row.inside; at += sizeof(Word)) {
      store_to<Word>(&bytes[at], Real::from(load_from<Word>(&bytes[at]), kFloat).to(kTensorFloat)
                                     << (32 - kTensorFloat.bits()));
    }
  }

  TensorMap map;
  Word row_bytes;

 private:
  Warp& warp_;
  unsigned lane_;
  TensorShape shape_;
  BoxPlace place_;
};

struct TensorOperands {
  unsigned rank;
  unsigned leading;  // registers before the coordinates
  Source list;
  Source map;

  TensorOperands(Decoder& decoder, unsigned leading_registers)
      : rank(decoder.require_one<unsigned>({{"1D", 1}, {"2D", 2}, {"3D", 3}, {"4D", 4}, {"5D", 5}})),
        leading(leading_registers),
        list(decoder.register_list("", leading + rank)),
        map(decoder.register_list("", 2)) {}

  Box box(Warp& warp, unsigned lane, std::optional<Word> offsets) const {
    return {warp, lane, warp.read(map).pair(0), warp.read(list).rows + leading, rank, offsets};
  }

  Word start(Warp& warp, unsigned lane) const {
    constexpr unsigned kBoxAlignment = 128;
    bytes_at(warp, lane, warp.read(list)[0], {Space::Shared, 0, Touch::Update}, kBoxAlignment);
    return warp.read(list)[0];
  }
};

Update update_for(Update::Operation operation, const TensorMap& map) {
  using Type = TensorMap::Type;
  Update update{operation, map.element_bytes(), map.element_bytes(), map.type == Type::S32 || map.type == Type::S64};
  if (map.type == Type::F16) update.format = kHalf;
  if (map.type == Type::Bf16) update.format = kBrainFloat;
  if (map.type == Type::F32 || map.type == Type::F32Flushed) update.format = kFloat;
  if (map.type == Type::F64) update.format = kDouble;
  update.flushes = map.type == Type::F32Flushed;
  return update;
}

void load_box(const Box& box, Word start, const Receivers& receivers) {
  std::vector<std::byte> bytes(box.row_bytes);
  for (const BoxRow& row : box.rows()) {
    box.fetch_row(row, bytes);
    receivers.for_each([&](auto there) {
      box.for_each_piece(there(start), Touch::Write,
                         [&](std::byte* piece, Word at) { std::memcpy(piece, &bytes[at], kPieceBytes); });
    });
    start += box.pitch();
  }
}

Action store_box(Decoder& decoder, std::optional<Update::Operation> operation) {
  const std::optional<Word> offsets = decoder.take("IM2COL") ? std::optional(0U) : std::nullopt;
  const TensorOperands operands(decoder, 1);
  return [=, policy = decoder.cache_policy()](Warp& warp, Mask lanes) {
    const unsigned lane = first_lane(lanes);
    const Box box = operands.box(warp, lane, offsets);
    if (operation && box.map.element_bytes() == 1) warp.refuse("a reduction of bytes");
    box.record(operation ? Kind::TensorReduction : Kind::TensorStore, policy);
    ++warp.grid.changes;
    const std::optional<Update> update = operation ? std::optional(update_for(*operation, box.map)) : std::nullopt;
    std::vector<std::byte> bytes(box.row_bytes);
    Word start = operands.start(warp, lane);
    for (const BoxRow& row : box.rows()) {
      const Word row_start = std::exchange(start, start + box.pitch());
      if (skips_copies(warp)) forget_bytes(warp, lane, Space::Global, row.first_inside(), row.inside);
      if (skips_copies(warp) || row.inside == 0) continue;
      box.for_each_piece(row_start, Touch::Read,
                         [&](std::byte* piece, Word at) { std::memcpy(&bytes[at], piece, kPieceBytes); });
      land_in_global(warp, lane, update, row.first_inside(), &bytes[row.before], row.inside, 1);
    }
  };
}

Action decode_tensor_load(Decoder& decoder) {
  const bool is_multicast = decoder.take("MULTICAST"), is_im2col = decoder.take("IM2COL");
  const TensorOperands operands(decoder, 2);
  // The offsets of im2col, and above them the mask of a multicast.
  const Source extra = is_multicast || is_im2col ? decoder.bits() : decoder.zero();
  return [=, policy = decoder.cache_policy()](Warp& warp, Mask lanes) {
    const unsigned lane = first_lane(lanes);
    const Box box = operands.box(warp, lane, is_im2col ? std::optional(warp.read(extra)[0]) : std::nullopt);
    const Word start = operands.start(warp, lane), object = warp.read(operands.list).rows[1][0];
    const Receivers receivers(start, is_multicast ? std::optional(warp.read(extra)[0] >> 16) : std::nullopt);
    if (receivers.empty()) return;
    Record record{.receivers = receivers.seen_from(warp)};
    record.set_object(object & kOffsetInBlock);
    box.record(Kind::TensorLoad, policy, record);
    if (!skips_copies(warp)) load_box(box, start, receivers);
    receivers.for_each([&](auto there) {
      if (skips_copies(warp)) forget_bytes(warp, lane, Space::Shared, there(start), box.shared_bytes());
      complete_bytes(warp, lane, there(object), box.bytes());
    });
  };
}

Action decode_tensor_prefetch(Decoder& decoder) {
  decoder.require("L2");
  const bool is_im2col = decoder.take("IM2COL");
  const TensorOperands operands(decoder, 0);
  const Source offsets = is_im2col ? decoder.bits() : decoder.zero();
  return [=, policy = decoder.cache_policy()](Warp& warp, Mask lanes) {
    operands.box(warp, first_lane(lanes), is_im2col ? std::optional(warp.read(offsets)[0]) : std::nullopt)
        .record(Kind::TensorPrefetch, policy);
  };
}

Action decode_tensor_store(Decoder& decoder) { return store_box(decoder, std::nullopt); }

Action decode_tensor_reduction(Decoder& decoder) { return store_box(decoder, Update::take(decoder).operation); }

Action decode_map_cache_control(Decoder& decoder) {
  decoder.allow("PF IV IVALL");
  if (decoder.operands_left() > 0) decoder.register_list("", 2);
  return [](Warp&, Mask) {};
}

}  // namespace

Family tensor_copy_family() {
  static constexpr Opcode kOpcodes[] = {{"UTMALDG", decode_tensor_load},
                                        {"UTMAPF", decode_tensor_prefetch},
                                        {"UTMASTG", decode_tensor_store},
                                        {"UTMAREDG", decode_tensor_reduction},
                                        {"UTMACCTL", decode_map_cache_control}};
  return kOpcodes;
}

}  // namespace warpline::machine
