#include <algorithm>
#include <iterator>

#include "sim/base/text.h"
#include "sim/pattern/lowering/lowering.h"
#include "sim/pattern/syntax/dialect.h"
#include "sim/pattern/syntax/headers.h"
#include "sim/pattern/syntax/limits.h"

namespace warpline::pattern {
namespace {

void check_defines(const SourceText& source, const Defines& defines, const std::vector<Stmt>& items,
                   const std::vector<SettableMacro>& macros) {
  std::vector<std::string> names;
  for (const Stmt& item : items) {
    for (const Declaration& declaration : item.declarations) {
      if ((item.kind == Stmt::Kind::Declare || item.kind == Stmt::Kind::Enum) && declaration.extents.empty() &&
          !declaration.value.empty() && declaration.type.pointers == 0 && declaration.type.name != "dim3" &&
          declaration.storage == Storage::Plain) {
        names.push_back(declaration.name);
      }
    }
  }
  for (const SettableMacro& macro : macros) names.push_back(macro.name);
  for (const auto& define : defines) {
    if (std::find(names.begin(), names.end(), define.first) != names.end()) continue;
    const std::string name = shorten(define.first, 40);
    if (names.empty())
      fail("{}: -D {}: the pattern has no constants; add `const int {} = 1;`", source.file(), name, name);
    fail("{}: -D {}: the pattern has no such constant outside its kernels; did you mean {}?", source.file(), name,
         nearest_name(name, names));
  }
}

}  // namespace

std::vector<PatternConstant> lower(Module& module, const Tokens& tokens, const PatternOptions& options) {
  if (options.warp_size == 0 || options.warp_size > kMaxLanes) {
    fail("{}: a warp has 1 to {} lanes, not {}", module.source.file(), kMaxLanes, options.warp_size);
  }
  module.source.set_dialect(dialect_of(module.source.file(), tokens));
  return Lowering(module, tokens, options).lower_file();
}

Lowering::Lowering(Module& module, const Tokens& tokens, const PatternOptions& options)
    : module_(module),
      source_(module.source),
      options_(options),
      types_(source_.dialect()),
      preprocessed_(preprocess(module.source, tokens, options.defines, options.compute_capability, options.warp_size)),
      parser_(source_, std::move(preprocessed_.tokens), types_.builtin_names()),
      builder_(module),
      items_(parser_.parse_file()) {}

std::vector<PatternConstant> Lowering::lower_file() {
  check_defines(source_, options_.defines, items_, preprocessed_.macros);
  for (const Stmt& item : items_) {
    for (const Declaration& declaration : item.declarations) {
      if (item.kind == Stmt::Kind::Declare && !declaration.is_extern) defined_keys_.insert(declaration.key());
    }
  }
  take_data();
  try {
    for (const Stmt& item : items_) file_item(item);
  } catch (const Error& error) {
    if (preprocessed_.missing_headers.empty()) throw;
    fail("{}\n{}", error.what(), missing_header_text(preprocessed_.missing_headers.front()));
  }
  if (module_.kernels.empty() && !parser_.kernels().empty()) {
    const Parser::KernelName& first = parser_.kernels().front();
    if (source_.dialect() == Dialect::OpenCl) ask_for_enqueue(first);
    source_.fail_at(first.at,
                    "'{0}' is never launched; add a line such as `{0}<<<blocks, threads>>>(arguments);` outside any "
                    "function{1}",
                    first.name,
                    source_.can_go_to_nvcc() ? ", or a main that launches it" : ", since host code is not run");
  }
  if (module_.kernels.empty() && source_.dialect() == Dialect::OpenCl)
    source_.fail_at(0,
                    "the file has no `__kernel void` function; paste one in, or define the macros that its #if tests");
  if (module_.kernels.empty()) {
    source_.fail_at(0, "the pattern has no kernel; add `kernel name<<<blocks, threads>>> {{ ... }}`");
  }
  check_that_data_is_taken();

  std::vector<PatternConstant> constants;
  for (SettableMacro& macro : preprocessed_.macros) {
    try {
      const Expr value = Parser(source_, std::move(macro.value), {}).parse_lone_expression();
      if (is_plain(value)) constants.push_back({macro.name, constant_integer(value, "a macro")});
    } catch (const Error&) {
      recover(macro.at);  // the macro is something else: a type, or a piece of code
    }
  }
  constants.insert(constants.end(), constants_.begin(), constants_.end());
  module_.types = std::make_shared<TypeTable>(std::move(types_));
  return constants;
}

void Lowering::file_item(const Stmt& item) {
  if (item.kind == Stmt::Kind::Launch) {
    launch(item);
  } else if (item.kind == Stmt::Kind::Registers) {
    const std::int64_t count = constant_integer(item.value, "a count of registers");
    if (count < 1 || count > kMaxRegisters)
      source_.fail_at(item.at, "a thread has 1 to {} registers, not {}", kMaxRegisters, count);
    registers_ = count;
    has_registers_ = true;
  } else if (item.kind != Stmt::Kind::Expression) {
    file_declaration(item);
  } else if (item.value.kind != Expr::Kind::Call) {
    discard(item.value);
  } else if (item.value.text != "cudaDeviceSynchronize") {
    source_.unsupported(item.at, "host calls (arrays need no allocation or copy)");
  }
}

// Goes on after an error outside a kernel. Wording it may have searched every name.
void Lowering::recover(Position at) {
  frame_ = {};
  builder_.abandon();
  spend(at, scopes_[0].size() / 4);
}

// A pasted file declares things for its host code too, so a declaration's fault is raised only if its name is used.
void Lowering::file_declaration(const Stmt& item) {
  const bool is_structure = item.kind == Stmt::Kind::Struct || item.kind == Stmt::Kind::Class;
  std::vector<std::string> keys;
  if (!item.head.name.empty()) keys.push_back(item.head.key());
  bool is_set = false;
  for (const Declaration& declaration :
       std::span(item.declarations).first(is_structure ? 0 : item.declarations.size())) {
    keys.push_back(declaration.key());
    is_set |= defines_.contains(declaration.name) || given_arrays_.contains(declaration.key());
  }
  if (parser_.kernels().empty() || is_set) return declare(item);
  std::vector<std::string> repeated;
  std::ranges::copy_if(keys, std::back_inserter(repeated),
                       [&](const std::string& key) { return scopes_[0].contains(key); });
  try {
    declare(item);
  } catch (const Error&) {
    recover(item.at);
    for (const std::string& key : repeated) scopes_[0].erase(key);
    for (const std::string& key : keys) scopes_[0].emplace(key, Symbol{.fault = std::current_exception()});
  }
}

void Lowering::file_variable(const Declaration& written) {
  if (written.is_extern && defined_keys_.contains(written.key())) return;
  const Declaration* declaration = &written;
  const Type* type = written.type.name == "auto" ? nullptr : declared_type(written);
  if (written.storage == Storage::Shared) {
    if (!written.is_extern) source_.fail_at(written.at, "declare '{}' inside the kernel that uses it", written.name);
    file_shared_.push_back(&written);
    return;
  }
  if (declare_given_array(written, type)) return;
  const bool is_sized_by_data = defines_.contains(written.name) && !options_.defines.contains(written.name);
  if (type != nullptr && type->is_pointer() && written.value.empty()) {
    bind(written.key(), written.at, {declare_array(written, types_.array_of(type->element, 0), Space::Global, false)});
    return;
  }
  if (type != nullptr && (type->is_array() || written.storage != Storage::Plain ||
                          (type->is_number() && written.value.empty() && !is_sized_by_data))) {
    const Space space = written.storage == Storage::Constant ? Space::Constant : Space::Global;
    bind(written.key(), written.at, {declare_array(written, type, space, type->size != 0)});
    return;
  }

  const auto define = defines_.find(written.name);
  if (define != defines_.end()) {
    Declaration& changed = made_declarations_.emplace_back(written);
    declaration = &changed;
    try {
      changed.value =
          Parser(source_, define_tokens(define->first, define->second, written.at), {}).parse_lone_expression();
      const Value given = evaluate(changed.value);
      if (type != nullptr && type->is_integer() && known_real(given) != known_real(convert(given, type, written.at))) {
        fail("does not fit");
      }
    } catch (const Error&) {
      source_.fail_at(written.at, "-D {}={}: give a value that fits this constant's type, {}", written.name,
                      shorten(define->second, 40), written.type.name);
    }
  }
  declare_variable(*declaration);
  const Place& place = scopes_[0].at(written.key()).place;
  if (place.type->is_integer() && !written.type.is_reference) {
    constants_.push_back({written.name, builder_.known(load(place).operand(), place.type->scalar).value_or(0)});
  }
}

}  // namespace warpline::pattern
