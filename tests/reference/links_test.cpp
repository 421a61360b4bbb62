#include <gmock/gmock.h>

#include <cctype>
#include <regex>
#include <set>

#include "sim/base/files.h"
#include "sim/base/text.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> lines_outside_code(const fs::path& page) {
  const std::string text = read_text_file(page);
  std::vector<std::string> lines;
  bool in_code = false;
  for (const std::string_view line : split(text, '\n')) {
    if (trim(line).starts_with("```")) in_code = !in_code;
    if (!in_code) lines.emplace_back(line);
  }
  return lines;
}

// As GitHub makes them from the headings.
std::set<std::string> anchors_of(const fs::path& page) {
  std::set<std::string> anchors;
  for (const std::string& line : lines_outside_code(page)) {
    if (!line.starts_with('#')) continue;
    std::string anchor = to_lower(line.substr(line.find(' ') + 1));
    std::ranges::replace(anchor, ' ', '-');
    std::erase_if(anchor, [](unsigned char letter) { return std::ispunct(letter) && letter != '-' && letter != '_'; });
    anchors.insert(anchor);
  }
  return anchors;
}

std::vector<fs::path> manual_pages() {
  std::vector<fs::path> pages;
  for (const fs::path& file : fs::directory_iterator(source_path("docs"))) {
    if (file.extension() == ".md") pages.push_back(file);
  }
  return pages;
}

TEST(Docs, EveryLinkLeadsToAFileAndAHeading) {
  const std::regex code("`[^`]*`"), link(R"(\]\(([^):#]*)(?:#([^)]*))?\))");
  std::vector<fs::path> pages = manual_pages();
  pages.push_back(source_path("README.md"));
  for (const fs::path& page : pages) {
    for (const std::string& line : lines_outside_code(page)) {
      const std::string prose = std::regex_replace(line, code, "");
      for (std::sregex_iterator found(prose.begin(), prose.end(), link), end; found != end; ++found) {
        const fs::path target = found->length(1) == 0 ? page : page.parent_path() / found->str(1);
        EXPECT_TRUE(exists(target) && (found->length(2) == 0 || anchors_of(target).contains(found->str(2))))
            << page << " links to " << found->str();
      }
    }
  }
}

TEST(Docs, TheReadmeListsEveryPage) {
  const std::string readme = read_text_file(source_path("README.md"));
  for (const fs::path& page : manual_pages())
    EXPECT_TRUE(readme.find("(docs/" + page.filename().string() + ")") != std::string::npos) << page;
}

}  // namespace
}  // namespace warpline::test
