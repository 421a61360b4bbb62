#include "tools/runtime/journal.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "sim/base/error.h"
#include "sim/filter/kernel_choice.h"
#include "sim/process/descriptor.h"

namespace warpline::runtime {
namespace {

int create_file(std::filesystem::path path, const char* extension) {
  const int descriptor = open(path.concat(extension).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) fail("cannot write {} ({}); set another TMPDIR", path.string(), std::strerror(errno));
  return descriptor;
}

bool write_whole(const Descriptor& file, std::string_view bytes) {
  for (ssize_t written = 0; !bytes.empty(); bytes.remove_prefix(written)) {
    written = TEMP_FAILURE_RETRY(write(file.get(), bytes.data(), bytes.size()));
    if (written <= 0) return false;
  }
  return true;
}

}  // namespace

Journal::Journal(const std::filesystem::path& folder, const ExecutionSettings& settings)
    : settings_(settings),
      stem_(claim_process_folder(folder) / "process"),
      process_(getpid()),
      log_(create_file(stem_, ".log")),
      trace_(create_file(stem_, ".wlt")),
      writer_([this](std::string_view bytes) {
        if (write_whole(trace_, bytes)) return;
        is_finished_ = true;
        fail("cannot write the trace in {} ({}); free some space, or set another TMPDIR", stem_.parent_path().string(),
             std::strerror(errno));
      }),
      matches_(kernels_matching(settings.kernel)),
      is_in_range_(ranges_matching(settings.range)) {
  writer_.set_device(device_of(settings.config));
}

wlt::Writer& Journal::writer() {
  if (getpid() != process_) fail("a process uses CUDA after a fork, which CUDA does not allow; start it with exec");
  return writer_;
}

void Journal::add(const Event& event) {
  if (!is_finished_) writer().add(event);
}

bool Journal::wants(const Launch& launch) {
  const auto [known, is_new] = matching_.try_emplace(launch.mangled_name);
  if (is_new) known->second = matches_(launch);
  const bool is_chosen = known->second && is_in_range_(launch.ranges);
  log({{"launch", launch.mangled_name}, {"matches", known->second}, {"ranges", launch.ranges}, {"chosen", is_chosen}});
  if (!is_chosen) return false;
  ++matched_;
  return !is_finished_ && matched_ > settings_.skip && matched_ - settings_.skip <= settings_.count;
}

void Journal::report_note(const std::string& note) {
  if (std::ranges::count(notes_, note) == 0 && !is_finished_) writer().add_note(notes_.emplace_back(note));
}

void Journal::report_question() {
  if (!std::exchange(was_asked_, true)) log({{"asked", true}});
}

void Journal::log(const Json& entry) { write_whole(log_, json_line(entry) + "\n"); }

void Journal::finish() {
  if (getpid() != process_ || std::exchange(is_finished_, true)) return;
  try {
    writer_.finish();
    log({{"finished", true}});
  } catch (const Error& error) {
    report_failure(error.what());
  }
}

}  // namespace warpline::runtime
