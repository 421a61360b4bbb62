#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpline {

// The "-option value" pairs of a gpgpusim.config. Names go without their "-" or "-gpgpu_".
class GpgpusimOptions {
 public:
  GpgpusimOptions(std::string_view text, std::string file);

  // Asking for an option counts as carrying it over.
  std::optional<std::string> text(const std::string& name);
  std::optional<double> number(const std::string& name);

  // A number that is part of the option's value.
  double number_in(const std::string& name, std::string_view part) const;

  // Those that nobody asked for, as the file spells them.
  std::vector<std::string> unused() const;

  // Throws with the option's line, if the file has it.
  [[noreturn]] void refuse(const std::string& name, std::string_view fault) const;

 private:
  struct Option {
    std::string spelling;
    std::string value;
    std::size_t line = 0;
    bool used = false;
  };

  std::string file_;
  std::map<std::string, Option> options_;
};

}  // namespace warpline
