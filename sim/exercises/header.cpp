#include "sim/exercises/header.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>

#include "sim/base/text.h"
#include "sim/base/text_decoder.h"
#include "sim/base/words.h"

namespace warpline::exercises {
namespace {

using Key = Field::Key;

const std::map<std::string, Key> kFieldKeys = {{"exercise", Key::Title},
                                               {"title", Key::Title},
                                               {"lesson", Key::Lesson},
                                               {"gpu", Key::Gpu},
                                               {"config", Key::Gpu},
                                               {"task", Key::Task},
                                               {"goal", Key::Goal},
                                               {"goals", Key::Goal},
                                               {"predict", Key::Predict},
                                               {"kernel", Key::Kernel},
                                               {"hint", Key::Hint},
                                               {"hints", Key::Hint},
                                               {"explanation", Key::Explanation},
                                               {"setup", Key::Setup},
                                               {"scratch", Key::Scratch}};

// Below the first line of code, the other keys are likelier to begin an ordinary comment.
bool may_follow_code(Key key) {
  return key == Key::Goal || key == Key::Predict || key == Key::Hint || key == Key::Explanation;
}

bool is_prose(Key key) { return key == Key::Task || key == Key::Hint || key == Key::Explanation; }

// The word before a colon, without a number as in "Hint 2:".
std::string label_of(std::string_view comment) {
  const std::size_t colon = comment.find(':');
  std::string_view label = trim(comment.substr(0, colon == std::string_view::npos ? 0 : colon));
  label = label.substr(0, label.find_last_not_of("0123456789 ") + 1);
  const bool is_word = std::ranges::all_of(label, [](unsigned char letter) { return std::isalpha(letter) != 0; });
  return is_word ? std::string(label) : "";
}

// The key with the same first letter, and nearly the same others.
std::optional<std::string> key_meant_by(const std::string& label) {
  for (const auto& entry : kFieldKeys) {
    const std::string& key = entry.first;
    if (label.size() >= 3 && to_lower(label)[0] == key[0] && letters_apart(label, key) <= (key.size() > 5 ? 2U : 1U))
      return key;
  }
  return std::nullopt;
}

// Whether a /* comment starts the line, and no code follows it there.
bool is_all_block_comment(std::string_view line) {
  return line.starts_with("/*") && (line.find("*/") == std::string_view::npos || line.find("*/") == line.size() - 2);
}

// The length of the "- " or "2. " that starts an item of a list; 0 if there is none.
std::size_t bullet_of(std::string_view text) {
  if (text.starts_with("- ")) return 2;
  const bool has_digit = text.size() > 3 && std::isdigit(static_cast<unsigned char>(text[0])) != 0;
  return has_digit && (text.substr(1, 2) == ". " || text.substr(1, 2) == ") ") ? 3 : 0;
}

class HeaderReader {
 public:
  Header read(std::string_view text) {
    for (const std::string_view line : split_lines(without_byte_order_mark(text))) {
      ++line_;
      const std::string_view trimmed = trim(line);
      const bool is_block = is_in_block_ || (!has_code_ && is_all_block_comment(trimmed));
      if (is_block) {
        is_in_block_ = trimmed.find("*/") == std::string_view::npos;
        has_field_in_block_ |= take_comment(trimmed.substr(0, trimmed.find("*/")));
        if (has_field_in_block_) {
          is_open_ = has_field_in_block_ = is_in_block_;
          continue;
        }
      } else if (trimmed.starts_with("//") && take_comment(trimmed)) {
        continue;
      }
      is_open_ = false;
      has_code_ |= !trimmed.empty() && !trimmed.starts_with("//") && !is_block;
      if (!trimmed.empty() || !header_.code.empty()) header_.code.append(line).push_back('\n');
    }
    header_.code.erase(header_.code.find_last_not_of(" \t\n") + 1);
    header_.code += '\n';
    return std::move(header_);
  }

 private:
  // False if it belongs to the code.
  bool take_comment(std::string_view line) {
    const std::string_view comment = trim(line.substr(std::min(line.find_first_not_of("/*"), line.size())));
    const std::string label = label_of(comment);
    const auto key = kFieldKeys.find(to_lower(label));
    if (key != kFieldKeys.end() && (!has_code_ || may_follow_code(key->second))) {
      // Comments between the fields are the teacher's too.
      if (!has_code_) header_.code.clear();
      begin_field(key->second, label);
      add_text(trim(comment.substr(comment.find(':') + 1)));
      return true;
    }
    if (const auto meant = has_code_ || header_.misspelling ? std::nullopt : key_meant_by(label))
      header_.misspelling = {line_, label, *meant};
    if (!is_open_) return false;
    if (const Field last = header_.fields.back();
        bullet_of(comment) > 0 && (last.key == Key::Hint || last.key == Key::Goal)) {
      if (!last.paragraphs.empty()) begin_field(last.key, last.written);
      add_text(comment.substr(bullet_of(comment)));
      return true;
    }
    // Text that follows a short field with no key of its own is the task.
    const Field& open = header_.fields.back();
    const bool goes_on = is_prose(open.key) || open.key == Key::Setup || open.paragraphs.empty() ||
                         (open.key == Key::Goal && comment.find_first_of("<>") != std::string_view::npos) ||
                         (open.key == Key::Gpu && comment.find('=') != std::string_view::npos);
    if (!goes_on && has_code_) return false;
    if (!goes_on && !comment.empty()) begin_field(Key::Task, "Task");
    add_text(comment);
    return true;
  }

  void begin_field(Key key, const std::string& written) {
    header_.fields.push_back({key, written, line_});
    is_open_ = starts_paragraph_ = true;
  }

  void add_text(std::string_view text) {
    Field& field = header_.fields.back();
    if (!text.empty() && starts_paragraph_) {
      field.paragraphs.emplace_back(text);
    } else if (!text.empty()) {
      field.paragraphs.back().append(" ").append(text);
    }
    starts_paragraph_ = text.empty() || !is_prose(field.key);
  }

  Header header_;
  std::uint32_t line_ = 0;
  bool has_code_ = false;
  bool is_in_block_ = false;  // of /* */, above the code
  bool has_field_in_block_ = false;
  bool is_open_ = false;  // the last field takes the next comment
  bool starts_paragraph_ = true;
};

}  // namespace

std::string Field::text() const { return join(paragraphs, is_prose(key) ? " " : "\n"); }

Header read_header(std::string_view text) { return HeaderReader().read(text); }

}  // namespace warpline::exercises
