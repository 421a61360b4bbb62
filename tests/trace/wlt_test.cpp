#include "sim/base/binary.h"
#include "sim/trace/store/section_file.h"
#include "sim/trace/wlt/writer.h"
#include "tests/trace/fixtures.h"

namespace warpline::test {
namespace {

class Wlt : public TraceTest {
 protected:
  void write_all() {
    for (const Event& event : events_) writer_.add(event);
    writer_.finish();
  }

  // The file so far, finished with one listed section.
  std::string with_section(std::string_view tag, std::string_view content = "news") const {
    const std::vector<wlt::IndexEntry> index = {{std::string(tag), bytes_.size()}};
    ByteWriter file{bytes_ + make_section(tag, content, 1)};
    const Bytes offset = file.bytes.size();
    file.bytes += make_section(wlt::kIndexTag, wlt::encode(index), 1);
    file.fixed(offset);
    return file.bytes.append(wlt::kMagic);
  }

  std::vector<Event> events_ = read_input(sample_path("kernelslist.g")).events;
  std::string bytes_;
  wlt::Writer writer_{[this](std::string_view more) { bytes_ += more; }};
};

TEST_F(Wlt, WhatIsWrittenReadsBackTheSame) {
  events_.insert(events_.end(), {events_[1], MemorySet{64, 8}, Free{64}});
  const Device device{"Some GPU", 86, 82, 6 * kMiB, 1695, 9751, 384};
  writer_.add_note("a library was not seen");
  writer_.set_device(device);
  write_all();
  const Contents contents = read("t.wlt", bytes_);
  EXPECT_EQ(describe(contents.events), describe(events_));
  EXPECT_EQ(contents.kernels.at(0)->launch().mangled_name, "_Z5mixedPf");
  EXPECT_EQ(contents.info.device, device);
  EXPECT_THAT(contents.info.notes, ElementsAre("a library was not seen"));
}

TEST_F(Wlt, KernelsMayOverlapAndTakeTheirPlaceWhenTheyFinish) {
  const std::vector<Site> sites = {{.space = Space::Global, .width = 4}};
  const auto load = [](Address address) { return Chunk{{{.mask = 1, .base = address}}}; };
  wlt::KernelWriter slow(writer_);
  wlt::KernelWriter quick(writer_);
  slow.add(9, 1, load(1));
  quick.add(0, 0, load(2));
  slow.add(4, 0, load(3));
  quick.finish({.name = "quick"}, sites);
  slow.add(9, 1, load(4));
  slow.finish({.name = "slow", .grid = {10}, .block = {64}}, sites);
  writer_.finish();
  EXPECT_THAT(accesses_of(*read("t.wlt", bytes_).kernels.at(1)),
              ElementsAre("4.0 load global 4 @0x3", "9.1 load global 4 @0x1", "9.1 load global 4 @0x4"));
}

TEST_F(Wlt, RecordsOutsideTheLaunchAreRefusedWhenWritten) {
  wlt::KernelWriter kernel(writer_);
  kernel.add(5, 0, {{Record{}}});
  EXPECT_THAT(error_of([&] { kernel.finish({.name = "k"}, {}); }), HasSubstr("need 6 blocks"));
}

TEST_F(Wlt, ACutAtAnyByteGivesAPositionAndSalvageKeepsWholeKernels) {
  writer_.add(events_[1]);
  const std::size_t first_kernel_end = bytes_.size();
  write_all();
  for (std::size_t size = 1; size < bytes_.size(); ++size) {
    ASSERT_THAT(error_in("t.wlt", bytes_.substr(0, size)), ContainsRegex("t.wlt: byte [0-9]+: ")) << size;
    const Contents kept = read_input(workspace_.path("t.wlt"), {.salvage = true});
    ASSERT_EQ(kept.kernels.empty(), size < first_kernel_end) << size;
    ASSERT_FALSE(kept.info.notes.empty());
  }
}

TEST_F(Wlt, AFlippedBitInAnyByteGivesAPosition) {
  write_all();
  for (std::size_t i = 0; i < bytes_.size(); ++i) {
    std::string damaged = bytes_;
    damaged[i] = static_cast<char>(damaged[i] ^ 1 << i % 8);
    ASSERT_THAT(error_in("t.wlt", damaged), ContainsRegex("t.wlt: byte [0-9]+: ")) << i;
  }
}

TEST_F(Wlt, SalvageGoesOnPastADamagedKernel) {
  events_.push_back(events_[1]);
  write_all();
  bytes_[bytes_.find(kFrameTag) + 30] ^= 1;
  const Contents kept = read("t.wlt", bytes_, {.salvage = true});
  events_.erase(events_.begin() + 1);
  EXPECT_EQ(describe(kept.events), describe(events_));
  EXPECT_THAT(kept.info.notes, ElementsAre(HasSubstr("left out a damaged kernel")));
}

TEST_F(Wlt, OneKernelIsReadWithoutTheRest) {
  events_.push_back(events_[1]);
  write_all();
  bytes_[bytes_.find(kFrameTag) + 30] ^= 1;
  EXPECT_EQ(describe({read("t.wlt", bytes_).kernels.at(1)}), describe({events_[1]}));
}

TEST_F(Wlt, AnIndexCannotClaimBlocksThatAreNotThere) {
  const auto append = [&](std::string_view tag, const std::string& content) {
    const Bytes offset = bytes_.size();
    bytes_ += make_section(tag, content, 1);
    return offset;
  };
  const wlt::KernelSection kernel{{.grid = {1U << 30, 1U << 20}},
                                  append(wlt::kSitesTag, wlt::encode(std::span<const Site>())),
                                  {append(kFrameTag, encode_frame({}))},
                                  {{0, warp_key(std::uint64_t{1} << 49, 0), 0}}};
  EXPECT_THAT(error_in("t.wlt", with_section(wlt::kKernelTag, wlt::encode(kernel))),
              HasSubstr("a frame lacks block 0"));
}

TEST_F(Wlt, ALaterReleasesSectionIsSkippedOnlyIfOptional) {
  EXPECT_EQ(error_in("t.wlt", with_section("news")), "no error");
  EXPECT_THAT(error_in("t.wlt", with_section("NEWS")), HasSubstr("install a later warpline"));
}

}  // namespace
}  // namespace warpline::test
