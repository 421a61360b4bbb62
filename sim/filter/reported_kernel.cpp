#include "sim/filter/reported_kernel.h"

#include <utility>

#include "sim/filter/wrapped_kernel.h"

namespace warpline {
namespace {

class ReportingCursor : public BlockCursor {
 public:
  ReportingCursor(const Kernel& kernel, const ProgressCallback& callback)
      : kernel_(kernel), callback_(callback), inner_(kernel.cursor()) {}

  void start(std::uint64_t block) override {
    inner_->start(block);
    block_ = block;
  }

  bool next(std::uint32_t warp, Chunk& chunk) override {
    if (!inner_->next(warp, chunk)) return false;
    records_ += chunk.records.size();
    if (records_ >= next_report_) {
      callback_({kernel_.launch(), block_, kernel_.block_count(), records_, kernel_});
      next_report_ = records_ + kRecordsBetweenReports;
    }
    return true;
  }

 private:
  static constexpr std::uint64_t kRecordsBetweenReports = 1U << 15U;

  const Kernel& kernel_;
  const ProgressCallback& callback_;
  std::unique_ptr<BlockCursor> inner_;
  std::uint64_t block_ = 0;
  std::uint64_t records_ = 0;
  std::uint64_t next_report_ = 0;
};

class ReportingKernel : public WrappedKernel {
 public:
  ReportingKernel(KernelPtr kernel, ProgressCallback callback)
      : WrappedKernel(*kernel), owned_(std::move(kernel)), callback_(std::move(callback)) {}

  std::unique_ptr<BlockCursor> cursor() const override { return std::make_unique<ReportingCursor>(inner(), callback_); }

 private:
  KernelPtr owned_;
  ProgressCallback callback_;
};

class ReportingSource : public Source {
 public:
  ReportingSource(std::unique_ptr<Source> inner, ProgressCallback callback)
      : inner_(std::move(inner)), callback_(std::move(callback)) {}

  const SourceInfo& info() const override { return inner_->info(); }

  std::optional<Event> next() override {
    std::optional<Event> event = inner_->next();
    if (auto* kernel = event ? std::get_if<KernelPtr>(&*event) : nullptr) {
      *kernel = std::make_shared<ReportingKernel>(*kernel, callback_);
    }
    return event;
  }

 private:
  std::unique_ptr<Source> inner_;
  ProgressCallback callback_;
};

}  // namespace

std::unique_ptr<Source> reporting_progress(std::unique_ptr<Source> source, ProgressCallback callback) {
  return std::make_unique<ReportingSource>(std::move(source), std::move(callback));
}

}  // namespace warpline
