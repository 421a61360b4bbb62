#include "sim/programs/source_file.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "sim/base/files.h"
#include "sim/base/json.h"
#include "sim/base/text.h"
#include "sim/pattern/syntax/dialect.h"
#include "sim/pattern/syntax/lexer.h"

namespace warpline {
namespace {

using pattern::Token;

// The part of the generated program that does not depend on the file. An array outside the kernels is copied to the
// device when it is first passed. A pointer with no value, or with no declaration, becomes 64 GiB of zeros, which
// start a little before it.
constexpr std::string_view kLaunchSupport = R"(
#undef main
#include <map>
#include <string>
#include <type_traits>
extern "C" __attribute__((weak)) void* warpline_allocate(const char* name, size_t size);
namespace warpline_launch {
struct Unsized {
  char* start = nullptr;
  long long offset = 0;
  template <typename T> operator T*() const { return reinterpret_cast<T*>(start) + offset; }
  Unsized operator+(long long n) const { return {start, offset + n}; }
  Unsized operator-(long long n) const { return {start, offset - n}; }
};
inline char* array(const char* name, size_t size, const void* contents) {
  static std::map<std::string, char*> arrays;
  char*& start = arrays[name];
  if (start != nullptr) return start;
  start = static_cast<char*>(warpline_allocate(name, size));
  const char* bytes = static_cast<const char*>(contents);
  size_t used = contents == nullptr ? 0 : size;
  while (used > 0 && bytes[used - 1] == 0) --used;
  if (used > 0) cudaMemcpy(start, contents, used, cudaMemcpyHostToDevice);
  return start;
}
inline char* unsized(const char* name) { return array(name, size_t{64} << 30, nullptr) + (2 << 20); }
inline Unsized pass(const char* name, Unsized&) { return {unsized(name)}; }
template <typename T> decltype(auto) pass(const char* name, T&& value) {
  using Value = std::remove_reference_t<T>;
  if constexpr (std::is_array_v<Value>) return reinterpret_cast<std::decay_t<Value>>(array(name, sizeof value, value));
  else if constexpr (std::is_pointer_v<Value>) return std::decay_t<Value>(value ? value : reinterpret_cast<Value>(unsized(name)));
  else return std::decay_t<Value>(value);
}
}
namespace warpline_undeclared {}
using namespace warpline_undeclared;
)";

// A file's tokens outside directives, each with its depth in brackets.
class Outline {
 public:
  Outline(std::string_view text, const std::string& file) : source(text, file) {
    std::uint32_t directive_line = 0;
    int depth = 0;
    for (const Token& token : pattern::tokenize(source)) {
      if (token.starts_line) directive_line = token.is("#") ? source.line_of(token.begin) : 0;
      if (directive_line != 0 || token.kind > Token::Kind::Symbol) {
        directives.push_back(token);
        continue;
      }
      depth -= token.is(")") || token.is("}") || token.is("]") ? 1 : 0;
      tokens.push_back(token);
      depths.push_back(depth);
      depth += token.is("(") || token.is("{") || token.is("[") ? 1 : 0;
    }
  }

  bool is_outer(std::size_t index, std::string_view text) const {
    return index < tokens.size() && depths[index] <= 0 && tokens[index].is(text);
  }

  std::size_t find_outer(std::string_view text, std::size_t from = 0) const {
    while (from < tokens.size() && !is_outer(from, text)) ++from;
    return from;
  }

  pattern::SourceText source;
  pattern::Tokens tokens;
  pattern::Tokens directives;
  std::vector<int> depths;
};

class PastedProgram {
 public:
  PastedProgram(std::string_view text, const std::string& file) : outline_(text, file), file_(json_line(file)) {}

  void set_constant(const std::string& name, const std::string& value) {
    const pattern::Tokens& tokens = outline_.tokens;
    for (std::size_t at = outline_.find_outer(name); at < tokens.size(); at = outline_.find_outer(name, at + 1)) {
      const std::size_t end = std::min(outline_.find_outer(";", at), outline_.find_outer(",", at));
      if (outline_.is_outer(at + 1, "=") && end < tokens.size())
        replace(tokens[at + 1].end, tokens[end].begin, value, name);
    }
    const pattern::Tokens& words = outline_.directives;
    for (std::size_t at = 1; at < words.size(); ++at) {
      if (!words[at - 1].is("define") || !words[at].is(name)) continue;
      replace(words[at].end, std::min(text().find('\n', words[at].end), text().size()), " " + value, name);
    }
  }

  bool has_set(const std::string& name) const { return constants_.contains(name); }

  std::string program() {
    for (std::size_t at = outline_.find_outer("<<<"); at < outline_.tokens.size();
         at = outline_.find_outer("<<<", at + 1))
      move_launch(at);
    if (launches_.empty()) return "";
    std::string body(text());
    for (const auto& [begin, edit] : edits_) body.replace(begin, edit.first - begin, edit.second);
    return fmt::format(
        "#include <cstdint>\n#include <cstdio>\n#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n#define main "
        "warpline_unused_main\n#line 1 {}\n{}\n"
        "#line 1 \"warpline's launcher\"{}{}int main() {{\n{}return cudaDeviceSynchronize();\n}}\n",
        file_, body, kLaunchSupport, arguments_, launches_);
  }

 private:
  std::string_view text() const { return outline_.source.text(); }

  // The line ends stay, so that later lines keep their numbers.
  void replace(std::size_t begin, std::size_t end, std::string with, const std::string& constant = "") {
    with.append(std::ranges::count(text().substr(begin, end - begin), '\n'), '\n');
    edits_[begin] = {end, with};
    constants_.insert(constant);
  }

  void move_launch(std::size_t chevrons) {
    const pattern::Tokens& tokens = outline_.tokens;
    std::size_t first = chevrons;
    while (first > 0 && !outline_.is_outer(first - 1, ";") && !outline_.is_outer(first - 1, "}")) --first;
    const std::size_t last = outline_.find_outer(";", chevrons),
                      list = outline_.find_outer("(", outline_.find_outer(">>>", chevrons));
    if (last >= tokens.size() || list > last)
      outline_.source.fail_at(tokens[chevrons].begin,
                              "this launch is not whole; write it as `name<<<blocks, threads>>>(arguments);`");
    std::string launch;
    for (std::size_t at = first; at <= last; ++at) {
      const bool starts_argument = at > list && outline_.depths[at] == 1 && (at == list + 1 || tokens[at - 1].is(","));
      const bool stands_alone =
          at < last && std::string_view(",)+-").find(tokens[at + 1].text) != std::string_view::npos;
      launch += (starts_argument && stands_alone && tokens[at].kind == Token::Kind::Name ? passed(tokens[at].text)
                                                                                         : tokens[at].text) +
                " ";
    }
    launches_ += fmt::format("#line {} {}\n{}\n", outline_.source.line_of(tokens[first].begin), file_, launch);
    replace(tokens[first].begin, tokens[last].end, "");
  }

  // A name that the file declares hides the one in warpline_undeclared from a lookup with "::".
  std::string passed(const std::string& name) {
    if (name == "nullptr" || name == "true" || name == "false") return name;
    if (passed_.insert(name).second) {
      // Elsewhere in a launch, the bare name would be ambiguous.
      launches_.insert(0, fmt::format("#ifndef {0}\nusing ::{0};\n#endif\n", name));
      arguments_ += fmt::format(
          "#ifdef {0}\n#define WARPLINE_{0} {0}\n#else\nnamespace warpline_undeclared {{ warpline_launch::Unsized {0}; "
          "}}\n"
          "#define WARPLINE_{0} warpline_launch::pass(\"{0}\", ::{0})\n#endif\n",
          name);
    }
    return "WARPLINE_" + name;
  }

  Outline outline_;
  std::string file_;  // in quotes
  std::map<std::size_t, std::pair<std::size_t, std::string>, std::greater<>> edits_;
  std::set<std::string> constants_;
  std::set<std::string> passed_;
  std::string arguments_;
  std::string launches_;
};

}  // namespace

bool looks_like_program(const std::string& path) {
  const std::string extension = to_lower(std::filesystem::path(path).extension().string());
  const bool is_source =
      extension == ".cu" || extension == ".cpp" || extension == ".cc" || extension == ".cxx" || extension == ".c";
  if (std::error_code ignored; !is_source || !std::filesystem::is_regular_file(path, ignored)) return false;
  try {
    const Outline outline(read_text_file(path, kLargestSourceFile), path);
    // nvcc cannot compile the others.
    if (pattern::dialect_of(path, pattern::tokenize(outline.source)) != pattern::Dialect::Cuda) return false;
    const bool has_main = std::ranges::any_of(outline.tokens, [&](const Token& token) {
      return token.is("main") && &token != &outline.tokens.back() && (&token)[1].is("(");
    });
    return has_main && outline.find_outer("<<<") == outline.tokens.size();
  } catch (const Error&) {
    return false;
  }
}

std::string program_from_pasted(std::string_view text, const std::string& file,
                                std::map<std::string, std::string>& defines) {
  PastedProgram pasted(text, file);
  for (auto& [name, value] : defines) {
    // The pattern language takes "64k" and "1e6" as whole numbers.
    if (const std::optional<Bytes> number = value.find('.') == value.npos ? parse_size(value) : std::nullopt)
      value = std::to_string(*number);
    pasted.set_constant(name, value);
  }
  std::erase_if(defines, [&](const auto& entry) { return pasted.has_set(entry.first); });
  return pasted.program();
}

}  // namespace warpline
