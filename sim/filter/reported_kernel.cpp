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
  ReportingKernel(const Kernel& kernel, ProgressCallback callback)
      : WrappedKernel(kernel), callback_(std::move(callback)) {}

  std::unique_ptr<BlockCursor> cursor() const override { return std::make_unique<ReportingCursor>(inner(), callback_); }

 private:
  ProgressCallback callback_;
};

}  // namespace

KernelPtr reporting_progress(const Kernel& kernel, ProgressCallback callback) {
  return std::make_shared<ReportingKernel>(kernel, std::move(callback));
}

}  // namespace warpline
