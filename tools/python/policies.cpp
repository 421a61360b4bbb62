#include <array>
#include <memory>

#include "sim/base/error.h"
#include "sim/policy/admission.h"
#include "sim/policy/replacement.h"
#include "tools/python/bindings.h"

namespace warpline::python {
namespace {

// A policy's object in Python. The engine calls it, and drops it, without the interpreter's lock.
class PolicyObject {
 public:
  PolicyObject(py::handle factory, const CacheShape& shape) {
    const py::gil_scoped_acquire locked;
    const py::module_ module = py::module_::import("warpline._policies");
    object_ = factory(module.attr("CacheShape")(shape.sets, shape.ways, shape.seed, shape.line_size));
    access_type_ = module.attr("Access");
  }
  PolicyObject(const PolicyObject&) = delete;
  PolicyObject& operator=(const PolicyObject&) = delete;
  ~PolicyObject() {
    const PyGILState_STATE lock = PyGILState_Ensure();
    object_.release().dec_ref();
    PyGILState_Release(lock);
  }

  template <typename... Values>
  void tell(const char* method, const Values&... values) const {
    const py::gil_scoped_acquire locked;
    object_.attr(method)(converted(values)...);
  }

  bool ask(const char* method, const CacheAccess& access) const {
    const py::gil_scoped_acquire locked;
    const py::object answer = object_.attr(method)(converted(access));
    if (answer.is_none()) refuse(method, answer, "True or False");
    return py::bool_(answer);
  }

  std::uint32_t victim(std::uint32_t set, std::uint32_t ways) const {
    const py::gil_scoped_acquire locked;
    const py::object answer = object_.attr("victim")(set);
    const Py_ssize_t way = PyIndex_Check(answer.ptr()) != 0 ? PyNumber_AsSsize_t(answer.ptr(), nullptr) : -1;
    if (way < 0 || way >= ways) refuse("victim", answer, fmt::format("a way from 0 to {}", ways - 1));
    return way;
  }

 private:
  [[noreturn]] void refuse(const char* method, const py::object& answer, const std::string& wanted) const {
    fail("{}.{} returned {}; return {}", py::type::of(object_).attr("__name__").cast<std::string>(), method,
         py::repr(answer).cast<std::string>(), wanted);
  }

  static std::uint64_t converted(std::uint64_t number) { return number; }

  py::object converted(const CacheAccess& access) const {
    constexpr std::array kKinds = {"read", "write", "atomic", "prefetch", "victim", "copy"};
    const Site* site = access.site;
    return access_type_(access.line, access.sectors, kKinds.at(static_cast<std::size_t>(access.kind)),
                        site != nullptr ? std::optional(site->pc) : std::nullopt, site != nullptr ? site->line : 0,
                        access.sm, access.warp, access.part, access.cycle);
  }

  py::object object_;
  py::handle access_type_;
};

class PythonReplacement : public ReplacementPolicy {
 public:
  PythonReplacement(py::handle factory, const CacheShape& shape, bool sees_accesses)
      : object_(factory, shape), ways_(shape.ways), sees_accesses_(sees_accesses) {}

  void filled(std::uint32_t set, std::uint32_t way) override { object_.tell("filled", set, way); }
  void hit(std::uint32_t set, std::uint32_t way) override { object_.tell("hit", set, way); }
  std::uint32_t victim(std::uint32_t set) override { return object_.victim(set, ways_); }
  void looking_up(const CacheAccess& access) override {
    if (sees_accesses_) object_.tell("looking_up", access);
  }

 private:
  PolicyObject object_;
  std::uint32_t ways_;
  bool sees_accesses_;
};

class PythonAdmission : public AdmissionPolicy {
 public:
  PythonAdmission(py::handle factory, const CacheShape& shape) : object_(factory, shape) {}

  bool admits(const CacheAccess& access) override { return object_.ask("admits", access); }
  bool keeps(const CacheAccess& access) override { return object_.ask("keeps", access); }
  void evicted(Address line) override { object_.tell("evicted", line); }

 private:
  PolicyObject object_;
};

}  // namespace

// The package keeps each factory alive, since the lists of policies outlive the interpreter.
void bind_policies(py::module_& module) {
  module.def("replacement_policy_names", replacement_policy_names);
  module.def("admission_policy_names", admission_policy_names);
  module.def("add_replacement_policy", [](const std::string& name, py::handle factory, bool sees_accesses) {
    add_replacement_policy(name, [factory, sees_accesses](const CacheShape& shape) {
      return std::make_unique<PythonReplacement>(factory, shape, sees_accesses);
    });
  });
  module.def("add_admission_policy", [](const std::string& name, py::handle factory) {
    add_admission_policy(
        name, [factory](const CacheShape& shape) { return std::make_unique<PythonAdmission>(factory, shape); });
  });
}

}  // namespace warpline::python
