#include "sim/trace/wlt/reader.h"

#include <algorithm>
#include <functional>

#include "sim/base/binary.h"
#include "sim/base/text.h"
#include "sim/trace/store/stored_kernel.h"
#include "sim/trace/wlt/format.h"

namespace warpline::wlt {
namespace {

class Reader : public Source {
 public:
  Reader(File file, const ReadOptions& options)
      : file_(std::make_shared<SectionFile>(std::move(file))), options_(options) {
    tolerating("the file's header is damaged", [&] { check_header(); });
    if (version_ > kVersion) fail_as_too_new(fmt::format("is of version {}", version_));
    if (!tolerating("read the file without its index", [&] { read_index(); })) {
      tolerating("left out the rest of the file", [&] { list_sections(); });
    }
    for (const IndexEntry& entry : index_) {
      if (entry.tag == kDeviceTag) {
        tolerating("left out the GPU's description", [&] { info_.device = read<Device>(entry); });
      } else if (entry.tag == kNoteTag) {
        tolerating("left out a note", [&] { info_.notes.push_back(content(entry)); });
      }
    }
  }

  const SourceInfo& info() const override { return info_; }

  std::optional<Event> next() override {
    std::optional<Event> event;
    while (!event && entries_read_ < index_.size()) {
      const IndexEntry& entry = index_[entries_read_++];
      tolerating(entry.tag == kKernelTag ? "left out a damaged kernel" : "left out a section",
                 [&] { event = read_event(entry); });
    }
    return event;
  }

 private:
  // Gives a fault its position. When salvaging, makes it a note and returns false.
  bool tolerating(std::string_view loss, const std::function<void()>& action) {
    try {
      try {
        action();
        return true;
      } catch (const ParseError& error) {
        file_->fail_at(position_, error.what());
      }
    } catch (const Error& error) {
      if (!options_.salvage) throw;
      info_.notes.push_back(salvage_note(loss, error.what()));
      return false;
    }
  }

  [[noreturn]] void fail_as_too_new(std::string_view reason) const {
    fail("{}: this trace {}, which this release cannot read; install a later warpline", file_->file().name(), reason);
  }

  void check_header() {
    const std::string header = file_->file().read_at(0, kFileHeaderSize);
    ByteReader fields(header);
    if (fields.take(kMagic.size()) != kMagic) reject("it does not start as a .wlt file does");
    position_ = kMagic.size();
    const auto version = fields.fixed<std::uint32_t>();
    if (fields.fixed<std::uint32_t>() != ~version) reject("the version number is damaged");
    version_ = version;
  }

  void read_index() {
    const Bytes size = file_->file().size();
    position_ = size;
    const std::string trailer = file_->file().read_at(size - std::min<Bytes>(size, kFileTrailerSize), kFileTrailerSize);
    if (!trailer.ends_with(kMagic)) reject("the file has no end marker, so it was cut short or its writer died");
    position_ = size - kFileTrailerSize;
    const auto offset = load_fixed<Bytes>(trailer.data());
    if (offset >= position_) reject("the index's position is damaged");
    index_ = read<std::vector<IndexEntry>>({std::string(kIndexTag), offset});
  }

  void list_sections() {
    for (position_ = kFileHeaderSize; position_ < file_->file().size();) {
      const SectionHeader section = file_->header(position_);
      if (section.tag == kIndexTag) return;
      if (section.tag != kFrameTag && section.tag != kSitesTag) index_.push_back({section.tag, position_});
      position_ += kSectionHeaderSize + section.size;
    }
  }

  std::string content(const IndexEntry& entry) {
    position_ = entry.offset;
    return file_->content(entry.offset, entry.tag);
  }

  template <typename Value>
  Value read(const IndexEntry& entry) {
    Value value;
    decode(content(entry), value);
    return value;
  }

  std::optional<Event> read_event(const IndexEntry& entry) {
    if (entry.tag == kKernelTag) return read_kernel(entry);
    if (entry.tag == kAllocationTag) return read<Allocation>(entry);
    if (entry.tag == kFreeTag) return read<Free>(entry);
    if (entry.tag == kCopyTag) return read<MemoryCopy>(entry);
    if (entry.tag == kSetTag) return read<MemorySet>(entry);
    const bool optional = !entry.tag.empty() && entry.tag[0] >= 'a' && entry.tag[0] <= 'z';
    if (!optional && entry.tag != kDeviceTag && entry.tag != kNoteTag && entry.tag != kHopperTag) {
      fail_as_too_new(fmt::format("has a {} section at byte {}", shorten(entry.tag, 8), entry.offset));
    }
    return std::nullopt;
  }

  KernelPtr read_kernel(const IndexEntry& entry) {
    ++kernels_read_;
    auto section = read<KernelSection>(entry);
    section.launch.origin = fmt::format("{}: kernel {}", file_->file().name(), kernels_read_);
    auto sites = read<std::vector<Site>>({std::string(kSitesTag), section.sites_offset});
    position_ = entry.offset;
    std::vector<FramePlace> frames;
    frames.reserve(section.frame_offsets.size());
    for (const Bytes offset : section.frame_offsets) frames.push_back({.offset = offset});
    KernelPtr kernel = std::make_shared<StoredKernel>(std::move(section.launch), std::move(sites),
                                                      std::move(section.runs), std::move(frames), file_);
    // A kernel must be known whole before any of it is replayed.
    if (options_.salvage) for_each_chunk(*kernel, [](std::uint64_t, std::uint32_t, const Chunk&) {});
    return kernel;
  }

  std::shared_ptr<SectionFile> file_;
  ReadOptions options_;
  SourceInfo info_{.format = "wlt"};
  std::uint32_t version_ = kVersion;
  std::vector<IndexEntry> index_;
  std::size_t entries_read_ = 0;
  std::size_t kernels_read_ = 0;
  Bytes position_ = 0;  // of what is being read
};

}  // namespace

bool starts_trace(std::string_view start) {
  start = start.substr(0, kMagic.size());
  std::size_t differences = 0;
  for (std::size_t i = 0; i < start.size(); ++i) differences += start[i] != kMagic[i] ? 1 : 0;
  return !start.empty() && differences <= (start.size() == kMagic.size() ? 1 : 0);
}

std::unique_ptr<Source> open_trace(File file, const ReadOptions& options) {
  return std::make_unique<Reader>(std::move(file), options);
}

}  // namespace warpline::wlt
