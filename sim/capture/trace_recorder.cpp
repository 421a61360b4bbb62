#include "sim/capture/trace_recorder.h"

#include <utility>

#include "sim/base/text.h"
#include "sim/capture/driver.h"
#include "sim/capture/launch_fields.h"

namespace warpline {
namespace {

MemoryCopy copy_from(const wire::Copy& copy) {
  const Direction direction = copy.source == 0        ? Direction::HostToDevice
                              : copy.destination == 0 ? Direction::DeviceToHost
                                                      : Direction::DeviceToDevice;
  return {direction, copy.destination, copy.source, copy.size};
}

std::vector<HookedRequest> requests_in(const std::vector<std::uint64_t>& words) {
  std::vector<HookedRequest> requests;
  for (std::size_t at = 0; at < words.size(); at += wire::words_of_request(words[at])) {
    if (words.size() - at < wire::words_of_request(words[at])) fail("the capture library sent half a request");
    requests.emplace_back(&words[at]);
  }
  return requests;
}

}  // namespace

void TraceRecorder::handle(const CaptureMessage& message) {
  switch (message.type) {
    case wire::Type::Hello:
      process_names_[message.process] = message.bytes();
      return;
    case wire::Type::Device:
      return add_device(device_from(message.fields<wire::Device>()));
    case wire::Type::Launch:
      return begin_launch(message);
    case wire::Type::Requests:
      return add_requests(message);
    case wire::Type::LaunchEnd: {
      const auto end = message.fields<wire::LaunchEnd>();
      const auto launch = open_.find({message.process, end.key});
      if (launch != open_.end()) close_launch(launch, end.faulted != 0 ? "the program faulted on the GPU" : "");
      return;
    }
    case wire::Type::Allocate:
      return add_event(Allocation{"", message.fields<wire::Range>().base, message.fields<wire::Range>().size});
    case wire::Type::Free:
      places_[message.process].remove(message.fields<wire::Range>().base);
      return add_event(Free{message.fields<wire::Range>().base});
    case wire::Type::Set:
    case wire::Type::Copy:
      return add_rows(message.fields<wire::Copy>(), message.type == wire::Type::Set);
    case wire::Type::Foreign: {
      const auto memory = message.fields<wire::Foreign>();
      return memory.range.size > 0 ? places_[message.process].add(memory)
                                   : places_[message.process].remove(memory.range.base);
    }
    case wire::Type::Problem:
      return add_note(fmt::format("In {}, {}.", process_names_[message.process], message.bytes()));
    default:
      fail("the capture library sent an unknown message; rebuild it together with this program");
  }
}

Launch TraceRecorder::described_launch(const CaptureMessage& message) {
  Launch launch = launch_from(message.fields<wire::Launch>(), message.bytes_after<wire::Launch>());
  KernelCode& code = *message.code.get();
  const SassCode& instructions = code.paths().code();
  const MemoryPlaces& memory = places_[message.process];
  launch.ranges = message.ranges;
  launch.pointers =
      pointers_.pointers_of(launch.name, instructions.empty() ? nullptr : instructions.data(), code.parameters,
                            message.parameters, [&](Address address) { return memory.holds(address); });
  return launch;
}

void TraceRecorder::begin_launch(const CaptureMessage& message) {
  const auto fields = message.fields<wire::Launch>();
  latest_launch_ = {message.process, fields.key};
  OpenLaunch& launch = open_[latest_launch_];
  launch.recorder = std::make_unique<LaunchRecorder>(writer_, described_launch(message), message.code.get(),
                                                     fields.first_pc, message.rehearsal);
  launch.places = &places_[message.process];
  launch.device = fields.device;
  launching_processes_.insert(message.process);
  devices_.insert(fields.device);
}

void TraceRecorder::add_requests(const CaptureMessage& message) {
  constexpr std::size_t kLookAhead = 8;
  const std::vector<HookedRequest> requests = requests_in(message.words);
  auto launch = open_.end();
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const HookedRequest& request = requests[i];
    const LaunchId id{message.process, request.launch_key()};
    if (launch == open_.end() || launch->first != id) launch = open_.find(id);
    if (launch == open_.end()) {
      ++stray_requests_;
      continue;
    }
    if (i + kLookAhead < requests.size()) launch->second.recorder->prefetch_for(requests[i + kLookAhead]);
    launch->second.recorder->add(request);
    launch->second.places->look_up(request, launch->second.device, launch->second.touched);
    // Not waiting for its LaunchEnd keeps the kernels of a large graph from piling up.
    if (launch->second.recorder->all_warps_ended()) close_launch(std::exchange(launch, open_.end()));
  }
}

void TraceRecorder::close_launch(OpenLaunches::iterator launch, std::string_view why_left_out) {
  LaunchRecorder& recorder = *launch->second.recorder;
  if (why_left_out.empty()) {
    for (const auto place : launch->second.touched) recorder.add_note(MemoryPlaces::note_on(place));
    recorder.finish();
    ++summary_.kernels;
    summary_.requests += recorder.requests();
    for (const std::string& note : recorder.launch().notes)
      summary_.kernels_by_note[note].insert(recorder.launch().name);
  } else {
    add_note(fmt::format("{} is left out: {} before it ended.", shorten(recorder.launch().name, 200), why_left_out));
  }
  for (const Event& event : launch->second.events_after) writer_.add(event);
  open_.erase(launch);
}

// A copy or memset with gaps between its rows becomes an event for each row.
void TraceRecorder::add_rows(const wire::Copy& copy, bool is_set) {
  constexpr std::uint64_t kMostRows = 65'536;
  const auto has_gaps = [&](std::uint64_t address, std::uint64_t pitch) { return address != 0 && pitch != copy.size; };
  const std::uint64_t rows = std::max<std::uint64_t>(copy.rows, 1);
  const bool is_whole =
      !has_gaps(copy.destination, copy.destination_pitch) && !has_gaps(copy.source, copy.source_pitch);
  if (!is_whole && rows > kMostRows) {
    add_note(fmt::format("Of a 2D copy or memset, only the last {} rows are recorded.", format_count(kMostRows)));
  }
  const std::uint64_t end = is_whole ? 1 : rows;
  for (std::uint64_t row = end - std::min(end, kMostRows); row < end; ++row) {
    const wire::Copy part{copy.destination != 0 ? copy.destination + row * copy.destination_pitch : 0,
                          copy.source != 0 ? copy.source + row * copy.source_pitch : 0,
                          is_whole ? copy.size * rows : copy.size};
    add_event(is_set ? Event(MemorySet{part.destination, part.size}) : Event(copy_from(part)));
  }
}

void TraceRecorder::add_event(const Event& event) {
  const auto launch = open_.find(latest_launch_);
  if (launch == open_.end()) return writer_.add(event);
  launch->second.events_after.push_back(event);
}

void TraceRecorder::add_device(const Device& device) {
  if (summary_.device == Device{}) {
    summary_.device = device;
    writer_.set_device(device);
  } else if (summary_.device != device) {
    add_note(fmt::format("Some kernels ran on {}, not on {}.", device.name, summary_.device.name));
  }
}

void TraceRecorder::add_note(const std::string& note) {
  if (std::ranges::find(summary_.notes, note) != summary_.notes.end()) return;
  summary_.notes.push_back(note);
  writer_.add_note(note);
}

CaptureSummary TraceRecorder::finish(bool declined) {
  while (!open_.empty()) close_launch(open_.begin(), "the recording stopped");
  if (launching_processes_.size() > 1) {
    std::set<std::string> names;
    for (const std::size_t process : launching_processes_) names.insert(process_names_[process]);
    add_note(fmt::format("Kernels of {} processes ({}) are in this trace; equal addresses in two are taken as one.",
                         launching_processes_.size(), join(std::vector(names.begin(), names.end()), ", ")));
  }
  if (devices_.size() > 1) {
    add_note(fmt::format("Kernels of {} GPUs are in this trace, as if they had run on one.", devices_.size()));
  }
  // The kernels of a graph all report, chosen or not.
  if (stray_requests_ > 0 && !declined) {
    add_note(fmt::format("{} requests are missing: their kernels were launched from the GPU.",
                         format_count(stray_requests_)));
  }
  writer_.finish();
  summary_.processes = process_names_.size();
  return summary_;
}

}  // namespace warpline
