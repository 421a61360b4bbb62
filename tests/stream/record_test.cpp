#include "sim/stream/record.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace warpline {
namespace {

Chunk chunk_of(LaneMask mask, const std::function<Address(unsigned)>& address_of) {
  std::vector<Address> addresses;
  for_each_lane(mask, [&](unsigned lane) { addresses.push_back(address_of(lane)); });
  Chunk chunk;
  chunk.add({.mask = mask}, addresses);
  return chunk;
}

TEST(Chunk, StridedLanesStayAffineUnderAnyMask) {
  const Chunk chunk = chunk_of(0xF0F0'0A00, [](unsigned lane) { return 0x1000 - 8 * lane; });
  EXPECT_TRUE(chunk.addresses.empty());
  EXPECT_EQ(chunk.records[0].stride, -8);
  EXPECT_EQ(chunk.records[0].base, 0x1000);
}

TEST(Chunk, RowsOfATwoDimensionalBlockStayAffine) {
  const Chunk chunk = chunk_of(first_lanes(32), [](unsigned lane) { return lane / 8 * 4096 + lane % 8 * 4; });
  EXPECT_TRUE(chunk.addresses.empty());
  EXPECT_EQ(chunk.records[0].row_shift, 3);
  EXPECT_EQ(chunk.records[0].row_stride, 4096);
}

RC_GTEST_PROP(Chunk, GivesBackTheAddressesItTook, (LaneMask mask, Address base, Address stride, bool scattered)) {
  const auto address_of = [&](unsigned lane) { return base + stride * (scattered ? lane * lane : lane); };
  const Chunk chunk = chunk_of(mask, address_of);
  const LaneAddresses lanes = chunk.lane_addresses(chunk.records[0]);
  for_each_lane(mask, [&](unsigned lane) { RC_ASSERT(lanes[lane] == address_of(lane)); });
}

}  // namespace
}  // namespace warpline
