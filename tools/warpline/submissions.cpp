#include "tools/warpline/submissions.h"

#include <algorithm>
#include <cctype>
#include <iterator>
#include <map>
#include <regex>

#include "sim/base/error.h"
#include "sim/base/files.h"
#include "sim/base/text.h"

namespace warpline::cli {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kDeepestFolder = 3;

// What archives, file managers and editors leave beside a student's files.
bool is_clutter(const fs::path& path) {
  const std::string name = to_lower(path.filename().string());
  return name.starts_with('.') || name.starts_with("~$") || name.ends_with('~') || name == "__macosx" ||
         name == "thumbs.db" || name == "desktop.ini";
}

// Of the same length, in lower case, with '_' for a blank or a hyphen.
std::string folded(std::string_view name) {
  std::string text = to_lower(name);
  std::ranges::replace_if(
      text, [](char letter) { return letter == '-' || letter == ' '; }, '_');
  return text;
}

// Where `name` stands in a file's name as a word of its own, so that "lab1" is not found in "lab12".
std::size_t find_word(const std::string& file, const std::string& name) {
  const auto is_inside = [&](std::size_t at) {
    return at < file.size() && std::isalnum(static_cast<unsigned char>(file[at])) != 0;
  };
  std::size_t at = file.find(name);
  while (at != std::string::npos && (is_inside(at - 1) || is_inside(at + name.size()))) at = file.find(name, at + 1);
  return at;
}

// A report or a picture beside the answer is not a second answer.
std::vector<fs::path> likeliest(const std::vector<fs::path>& files, const Exercise& exercise) {
  std::vector<fs::path> fitting;
  std::ranges::copy_if(files, std::back_inserter(fitting), [&](const fs::path& file) {
    const std::string ending = to_lower(file.extension().string());
    if (exercise.kind == Exercise::Kind::Predict) return ending == ".txt";
    return ending == ".pattern" || ending == ".cu" || ending == ".cl" || ending == ".hip";
  });
  return fitting.empty() ? files : fitting;
}

// A file's name without the exercise's, and without what a student or a course's web site adds to tell files apart.
std::string student_in(const fs::path& file, const Exercise* exercise) {
  static const std::regex kCanvas(R"(([^_]+)(?:_late)?(_\d{3,})_\d{3,}_.*)", std::regex::icase);
  static const std::regex kVersion(R"(([-_ ]+(answer|final|copy|v?\d{1,2})| ?\(\d+\))*)", std::regex::icase);
  std::string student = file.stem().string();
  if (std::smatch parts; std::regex_match(student, parts, kCanvas)) return parts.str(1) + parts.str(2);
  const std::size_t at = exercise != nullptr ? find_word(folded(student), folded(exercise->name)) : std::string::npos;
  if (at == std::string::npos) return student;
  student.erase(at, exercise->name.size());
  if (at > 0 && std::regex_match(student.substr(at), kVersion)) student.erase(at);
  student.erase(0, student.find_first_not_of("_- ."));
  student.erase(student.find_last_not_of("_- .") + 1);
  return student.empty() ? file.stem().string() : student;
}

bool is_copy_of(const Exercise& exercise, const fs::path& file) {
  std::error_code ignored;
  return file.stem() == exercise.name && is_regular_file(symlink_status(file, ignored)) &&
         file_size(file, ignored) == exercise.source.size() &&
         read_file(file, exercise.source.size()) == exercise.source;
}

class SubmissionFinder {
 public:
  SubmissionFinder(std::span<const Exercise> exercises, std::span<const fs::path> left_out)
      : exercises_(exercises), left_out_(left_out) {}

  ClassFolder find(const fs::path& folder) {
    std::error_code error;
    if (fs::directory_iterator(folder, error); error)
      fail("{}: cannot read this folder ({}); check its permissions", folder.string(), error.message());
    for (const fs::path& entry : entries_of(folder)) is_folder(entry) ? add_student(entry) : add_loose_file(entry);
    for (auto& entry : students_) {
      Student& student = entry.second;
      for (const Exercise& exercise : exercises_)
        found_.submissions.push_back(
            {student.name, &exercise, likeliest(student.files[&exercise], exercise), student.files[nullptr]});
    }
    return std::move(found_);
  }

 private:
  struct Student {
    std::string name;                                        // as it was first spelt
    std::map<const Exercise*, std::vector<fs::path>> files;  // under null, those for no exercise
  };

  Student& student_named(const std::string& name) {
    return students_.try_emplace(to_lower(name), Student{name}).first->second;
  }

  // A link is not followed, since it could lead anywhere on the teacher's disk.
  static bool is_folder(const fs::path& path) {
    std::error_code ignored;
    return is_directory(fs::symlink_status(path, ignored));
  }

  std::vector<fs::path> entries_of(const fs::path& folder) const {
    std::vector<fs::path> entries;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      const auto is_it = [&](const fs::path& other) {
        std::error_code ignored;
        return !entry->is_symlink(ignored) && equivalent(other, entry->path(), ignored);
      };
      if (std::ranges::any_of(left_out_, is_it)) continue;
      protect_input(entry->path());
      if (!is_clutter(entry->path())) entries.push_back(entry->path());
    }
    std::sort(entries.begin(), entries.end());
    return entries;
  }

  void add_files_within(const fs::path& folder, unsigned depth, std::vector<fs::path>& files) const {
    for (const fs::path& entry : entries_of(folder)) {
      if (!is_folder(entry)) files.push_back(entry);
      if (is_folder(entry) && depth < kDeepestFolder) add_files_within(entry, depth + 1, files);
    }
  }

  // The one with the longest name that the file's name holds.
  const Exercise* exercise_of(const fs::path& file) const {
    const Exercise* best = nullptr;
    for (const Exercise& exercise : exercises_) {
      const bool is_named = find_word(folded(file.filename().string()), folded(exercise.name)) != std::string::npos;
      if (is_named && (best == nullptr || exercise.name.size() > best->name.size())) best = &exercise;
    }
    return best;
  }

  void add_student(const fs::path& folder) {
    std::vector<fs::path> files;
    add_files_within(folder, 1, files);
    Student& student = student_named(folder.filename().string());
    for (const fs::path& file : files) {
      const Exercise* exercise = exercises_.size() == 1 && files.size() == 1 ? &exercises_.front() : exercise_of(file);
      student.files[exercise].push_back(file);
      if (exercise == nullptr) found_.ignored.push_back(file);
    }
  }

  void add_loose_file(const fs::path& file) {
    const Exercise* exercise = exercise_of(file);
    if (exercise != nullptr && is_copy_of(*exercise, file)) return;
    const std::string student = student_in(file, exercise);
    if (exercises_.size() == 1) exercise = &exercises_.front();
    (exercise != nullptr ? student_named(student).files[exercise] : found_.ignored).push_back(file);
  }

  std::span<const Exercise> exercises_;
  std::span<const fs::path> left_out_;
  std::map<std::string, Student> students_;  // by their names in lower case
  ClassFolder found_;
};

}  // namespace

ClassFolder find_submissions(const fs::path& folder, std::span<const Exercise> exercises,
                             std::span<const fs::path> left_out) {
  return SubmissionFinder(exercises, left_out).find(folder);
}

}  // namespace warpline::cli
