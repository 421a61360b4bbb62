#include <optional>

#include "sim/base/files.h"
#include "sim/capture/capture.h"
#include "sim/filter/kernel_choice.h"
#include "sim/output/output_file.h"
#include "sim/trace/arrays/address_trace.h"
#include "sim/trace/wlt/writer.h"
#include "tools/python/bindings.h"
#include "tools/warpline/capture.h"

namespace warpline::python {
namespace {

void write_address_trace(const std::string& path, std::string_view array, std::uint32_t width, std::uint32_t block,
                         std::uint32_t warp_size, std::vector<bool> stores) {
  const std::string name = "addresses";
  const auto source = open_address_trace(parse_npy(array, name), name, {width, block, warp_size, std::move(stores)});
  OutputFile file(path);
  wlt::Writer writer([&](std::string_view bytes) { file.write(bytes); });
  while (const std::optional<Event> event = source->next()) writer.add(*event);
  writer.finish();
  file.commit();
}

void copy_whole(const std::string& from, const std::string& to) {
  File source = File::open(from);
  OutputFile file(to);
  std::vector<char> buffer(kMiB);
  while (const std::size_t size = source.read(buffer)) file.write({buffer.data(), size});
  file.commit();
}

std::unique_ptr<CaptureServer> start_server(const std::string& trace, const std::optional<std::string>& kernel,
                                            bool rehearses) {
  const auto matches = [chosen = kernels_matching(kernel)](const std::string& name) { return chosen({.name = name}); };
  return std::make_unique<CaptureServer>(trace, CaptureOptions{.matches = matches, .rehearses = rehearses});
}

std::pair<std::uint64_t, std::uint64_t> finish_server(CaptureServer& server) {
  const CaptureSummary summary = server.finish();
  cli::print_capture_warnings(summary);
  return {summary.kernels, summary.launches};
}

}  // namespace

void bind_traces(py::module_& module) {
  const py::call_guard<py::gil_scoped_release> unlocked;
  module.def("write_address_trace", write_address_trace, unlocked);
  module.def("copy_file", copy_whole, unlocked);
  module.def(
      "write_file", [](const std::string& path, std::string_view bytes) { write_file(path, bytes); }, unlocked);
  py::class_<CaptureServer>(module, "CaptureServer")
      .def(py::init(&start_server))
      .def("socket_path", [](const CaptureServer& server) { return py::bytes(server.socket_path()); })
      .def("finish", finish_server, unlocked);
}

}  // namespace warpline::python
