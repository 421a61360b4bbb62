#include "sim/base/error.h"
#include "sim/base/version.h"
#include "tools/python/bindings.h"
#include "tools/warpline/caller.h"

namespace warpline::python {
namespace {

// Messages quote users' files, which may hold any bytes.
py::object text_of(const std::string& bytes) { return py::bytes(bytes).attr("decode")("utf-8", "replace"); }

py::object from_messages(const char* name) { return py::module_::import("warpline._messages").attr(name); }

void translate(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(std::move(thrown));
  } catch (const Error& error) {
    PyErr_SetObject(from_messages("Error").ptr(), text_of(error.what()).ptr());
  }
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  py::register_local_exception_translator(translate);
  cli::send_messages_to([](const std::string& text) {
    const py::gil_scoped_acquire locked;
    from_messages("log")(text_of(text));
  });
  module.attr("version") = version();
  bind_jobs(module);
  bind_policies(module);
  bind_traces(module);
}

}  // namespace warpline::python
