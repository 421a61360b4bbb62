#include <gmock/gmock.h>
#include <sys/resource.h>

#include "sim/base/error.h"
#include "tests/capture/fake_library.h"
#include "tests/support/captured_trace.h"

namespace warpline::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Capture : public testing::Test {
 protected:
  std::vector<std::string> captured_names() const {
    std::vector<std::string> names;
    for (const KernelPtr& kernel : read_captured(trace_).kernels) names.push_back(kernel->launch().name);
    return names;
  }

  Workspace workspace_;
  std::filesystem::path trace_ = workspace_.path("t.wlt");
  CaptureOptions options_ = options_with_listing(fake_listing({"EXIT"}));
};

TEST_F(Capture, SkipsAndCountsAmongTheLaunchesThatMatch) {
  options_.matches = [](const std::string& name) { return name.find("(int)") != std::string::npos; };
  options_.skip = 1;
  options_.count = 2;
  CaptureServer server(trace_, options_);
  const FakeLibrary library(server);
  for (const char* kernel : {"_Z1ai", "_Z1xf", "_Z1bi", "_Z1xf", "_Z1ci", "_Z1di"}) {
    library.ask(kernel, wire::Type::Foresee);
    library.launch(kernel);
  }
  EXPECT_EQ(server.finish().launches, 6);
  EXPECT_THAT(captured_names(), ElementsAre("b(int)", "c(int)"));
}

TEST_F(Capture, LaunchesKeepTheirRangesAndAreChosenByThem) {
  options_.is_in_range = [](const std::vector<std::string>& ranges) { return !ranges.empty(); };
  CaptureServer server(trace_, options_);
  const FakeLibrary library(server);
  library.launch("before");
  library.send(wire::Type::Ranges, std::string_view("step\0mlp\0", 9));
  library.launch("within");
  library.send(wire::Type::Ranges, "");
  library.launch("after");
  EXPECT_THAT(server.finish().ranges, ElementsAre("mlp", "step"));
  ASSERT_THAT(captured_names(), ElementsAre("within"));
  EXPECT_THAT(read_captured(trace_).kernels[0]->launch().ranges, ElementsAre("step", "mlp"));
}

TEST_F(Capture, SaysSoWhenItRunsOutOfOpenFiles) {
  CaptureServer server(trace_, options_);
  const Descriptor caller(socket(AF_UNIX, SOCK_STREAM, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  server.socket_path().copy(address.sun_path, sizeof address.sun_path - 1);
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit none{.rlim_cur = 0, .rlim_max = usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &none);
  const int connected = connect(caller.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
  std::string message;
  try {
    server.finish();
  } catch (const Error& error) {
    setrlimit(RLIMIT_NOFILE, &usual);
    message = error.what();
  }
  setrlimit(RLIMIT_NOFILE, &usual);
  EXPECT_EQ(connected, 0);
  EXPECT_THAT(message, HasSubstr("ulimit -n"));
}

TEST_F(Capture, KeepsNoSocketOfAProcessThatHasEnded) {
  if (lacks_proc()) GTEST_SKIP() << "no /proc";
  constexpr int kProcesses = 20;
  const auto open_files = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); };
  CaptureServer server(trace_, options_);
  const auto before = open_files();
  for (int process = 0; process < kProcesses; ++process) FakeLibrary(server).hang_up();
  EXPECT_LE(open_files(), before + 1);
  EXPECT_EQ(server.finish().processes, kProcesses);
}

TEST_F(Capture, ACrashKeepsTheFinishedKernelsAndNamesTheOther) {
  CaptureServer server(trace_, options_);
  {
    const FakeLibrary library(server);
    library.launch("done");
    library.begin("cut", 0, 2);
    library.send_requests({{.hook = wire::Hook::Exit}});
  }
  server.finish();
  EXPECT_THAT(captured_names(), ElementsAre("done"));
  EXPECT_THAT(read_captured(trace_).info.notes, ElementsAre(HasSubstr("cut is left out: the recording stopped")));
}

TEST_F(Capture, AKernelThatFaultsIsLeftOutAndNoKernelMeansNoFile) {
  CaptureServer server(trace_, options_);
  const FakeLibrary library(server);
  library.begin("k");
  library.send_fields(wire::Type::LaunchEnd, wire::LaunchEnd{.faulted = 1});
  EXPECT_THAT(server.finish().notes, ElementsAre(HasSubstr("faulted on the GPU")));
  EXPECT_FALSE(exists(trace_));
}

TEST_F(Capture, AKernelWithWarpsMissingSaysSo) {
  CaptureServer server(trace_, options_);
  const FakeLibrary library(server);
  library.begin("k", 0, 3);
  library.send_requests({{.hook = wire::Hook::Exit}, {.grid = 9}});
  library.send_fields(wire::Type::LaunchEnd, wire::LaunchEnd{});
  EXPECT_THAT(server.finish().notes, ElementsAre(HasSubstr("launched from the GPU")));
  EXPECT_THAT(read_captured(trace_).kernels.at(0)->launch().notes, ElementsAre(HasSubstr("Only 1 of its 3 warps")));
}

TEST_F(Capture, TheNodesOfAGraphKeepTheirOrder) {
  CaptureServer server(trace_, options_);
  const FakeLibrary library(server);
  library.send_fields(wire::Type::Copy, wire::Copy{.destination = 4096, .size = 64});
  library.begin("first", 1);
  library.send_fields(wire::Type::Set, wire::Copy{.destination = 4096, .size = 64});
  library.begin("second", 2);
  library.send_requests({{.hook = wire::Hook::Exit, .grid = 1}, {.hook = wire::Hook::Exit, .first = 512, .grid = 2}});
  server.finish();
  const std::vector<Event> events = read_captured(trace_).events;
  ASSERT_EQ(events.size(), 4);
  EXPECT_EQ(std::get<MemoryCopy>(events[0]).direction, Direction::HostToDevice);
  EXPECT_EQ(std::get<KernelPtr>(events[1])->launch().name, "first");
  EXPECT_EQ(std::get<MemorySet>(events[2]).size, 64);
  EXPECT_EQ(std::get<KernelPtr>(events[3])->launch().dynamic_shared, 512);
}

TEST_F(Capture, SeveralProcessesShareOneTraceThatNamesThem) {
  CaptureServer server(trace_, options_);
  const FakeLibrary parent(server, "parent");
  const FakeLibrary child(server, "child");
  parent.launch("a");
  child.launch("b");
  EXPECT_THAT(server.finish().notes, ElementsAre(HasSubstr("2 processes (child, parent)")));
  EXPECT_THAT(captured_names(), testing::UnorderedElementsAre("a", "b"));
}

TEST_F(Capture, TheTraceNamesItsGpu) {
  CaptureServer server(trace_, options_);
  const FakeLibrary library(server);
  wire::Device device{.name = "Some GPU"};
  device.attributes[75] = 8;
  device.attributes[76] = 6;
  library.send_fields(wire::Type::Device, device);
  library.launch("k");
  server.finish();
  EXPECT_EQ(read_captured(trace_).info.device, (Device{"Some GPU", 86}));
}

TEST_F(Capture, AFullDiskIsAnErrorAndDoesNotHangTheProgram) {
  CaptureServer server("/dev/full", options_);
  const FakeLibrary library(server);
  for (int i = 0; i < 300; ++i) library.launch("k");
  EXPECT_THAT(error_of([&] { server.finish(); }), HasSubstr("cannot write"));
}

TEST_F(Capture, WithoutAGpuOneLineSaysSo) {
  const Outcome outcome = workspace_.shell("CUDA_VISIBLE_DEVICES= warpline capture -- touch ran");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, testing::MatchesRegex("[^\n]*NVIDIA driver[^\n]*\n"));
  EXPECT_FALSE(exists(workspace_.path("ran")));
}

TEST(Process, GivesTheStatusAndOutputOfAProgram) {
  const ProcessResult ended = run_and_collect({"sh", "-c", "echo $WORD; echo two >&2; exit 7"}, {{"WORD", "one"}});
  EXPECT_EQ(ended.status, 7);
  EXPECT_EQ(ended.output, "one\ntwo\n");
  EXPECT_EQ(run_in_foreground({"sh", "-c", "kill -KILL $$"}, {}, false).status, 137);
  EXPECT_THAT(error_of([] { run_and_collect({"./no such program"}); }), HasSubstr("cannot run './no such program'"));
}

TEST(Process, AShownCommandKeepsItsWordsAsText) {
  const std::string word = "it's $(a) b";
  EXPECT_EQ(run_and_collect({"sh", "-c", shell_line({"echo", word})}).output, word + "\n");
}

}  // namespace
}  // namespace warpline::test
