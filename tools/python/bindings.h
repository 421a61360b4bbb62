#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

// The parts of warpline._core. The package's Python files give them their public form.
namespace warpline::python {

namespace py = pybind11;

void bind_jobs(py::module_& module);
void bind_policies(py::module_& module);
void bind_traces(py::module_& module);

}  // namespace warpline::python
