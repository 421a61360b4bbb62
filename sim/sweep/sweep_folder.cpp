#include "sim/sweep/sweep_folder.h"

#include "sim/base/error.h"
#include "sim/base/files.h"
#include "sim/base/json.h"
#include "sim/base/text.h"
#include "sim/base/version.h"
#include "sim/output/output_file.h"

namespace warpline {
namespace {

constexpr const char* kListFile = "sweep.json";
constexpr const char* kFormatField = "warpline_sweep";
constexpr int kSweepFormat = 1;

Json list_json(const Sweep& sweep) {
  Json json = {{kFormatField, kSweepFormat}, {"warpline", version()},   {"title", sweep.title},
               {"metrics", sweep.metrics},   {"inputs", Json::array()}, {"axes", Json::array()},
               {"points", Json::array()}};
  for (const SweepInput& input : sweep.inputs) {
    json["inputs"].push_back({{"name", input.name}, {"hash", input.hash}, {"baseline", input.baseline}});
  }
  for (const Axis& axis : sweep.axes) {
    Json values = Json::array();
    for (const AxisValue& value : axis.values) {
      values.push_back({{"text", value.text}, {"number", value.number ? Json(*value.number) : Json()}});
    }
    json["axes"].push_back({{"name", axis.name}, {"values", values}});
  }
  for (const SweepPoint& point : sweep.points) {
    json["points"].push_back({{"id", point.id},
                              {"label", sweep.label_of(point)},
                              {"config", point.config_name},
                              {"invalid", point.id.empty() ? point.error : ""}});
  }
  return json;
}

// False if its parts do not fit together.
bool read_list(Sweep& sweep, const Json& json) {
  sweep = {json.at("title"), json.at("metrics")};
  for (const Json& input : json.at("inputs")) {
    sweep.inputs.push_back({input.at("name"), input.at("hash"), input.at("baseline")});
  }
  for (const Json& saved : json.at("axes")) {
    Axis& axis = sweep.axes.emplace_back(Axis{.name = saved.at("name")});
    for (const Json& value : saved.at("values")) {
      const Json& number = value.at("number");
      axis.values.push_back({value.at("text"), number.is_null() ? std::nullopt : std::optional(number.get<double>())});
    }
  }
  sweep.lay_out();
  if (sweep.points.empty() || sweep.points.size() != json.at("points").size()) return false;
  for (std::size_t index = 0; index < sweep.points.size(); ++index) {
    const Json& saved = json["points"].at(index);
    SweepPoint& point = sweep.points[index];
    point.id = saved.at("id");
    point.config_name = saved.at("config");
    point.error = saved.at("invalid");
    if (point.id.find_first_not_of("0123456789abcdef") != std::string::npos) return false;
    if (sweep.inputs[point.input].baseline >= sweep.points.size()) return false;
  }
  return true;
}

Json load_list(const std::filesystem::path& file) {
  Json json = parse_json(read_text_file(file, 256 * kMiB), file.string());
  if (!json.contains(kFormatField)) {
    fail("{}: this file does not belong to a saved sweep; choose another folder", file.string());
  }
  return json;
}

}  // namespace

std::filesystem::path SweepFolder::file_of(const SweepPoint& point, const char* ending) const {
  return path_ / "points" / (point.id + ending);
}

void SweepFolder::save_list(const Sweep& sweep) const {
  std::error_code error;
  // It may be the user's own study file.
  if (exists(path_ / kListFile, error)) load_list(path_ / kListFile);
  create_directories(path_ / "points", error);
  if (error) fail("{}: cannot make the folder ({}); choose another", path_.string(), error.message());
  rewrite_file(path_ / kListFile, json_text(list_json(sweep)));
}

void SweepFolder::save_result(const SweepPoint& point, const std::string& json) const {
  rewrite_file(file_of(point, ".json"), json);
  forget_failure(point);
}

void SweepFolder::save_failure(const SweepPoint& point) const { rewrite_file(file_of(point, ".failed"), point.error); }

void SweepFolder::forget_failure(const SweepPoint& point) const {
  std::error_code ignored;
  std::filesystem::remove(file_of(point, ".failed"), ignored);
}

void SweepFolder::load_result(SweepPoint& point) const {
  if (std::error_code ignored; !point.waiting() || !exists(file_of(point, ".json"), ignored)) return;
  try {
    SavedRun saved = load_saved_run(file_of(point, ".json"), false);
    if (saved.point == point.id) point.result = std::move(saved);
  } catch (const Error&) {
    // The point stays waiting, and its next run replaces the file.
    return;
  }
}

void SweepFolder::load_failure(SweepPoint& point) const {
  if (std::error_code ignored; !point.waiting() || !exists(file_of(point, ".failed"), ignored)) return;
  point.error = read_text_file(file_of(point, ".failed"));
}

Sweep SweepFolder::load() const {
  const std::filesystem::path file = path_ / kListFile;
  if (std::error_code ignored; !exists(file, ignored)) {
    fail("{}: it has no {}; name the folder that a sweep's --out made", path_.string(), kListFile);
  }
  const Json json = load_list(file);
  if (json[kFormatField] != kSweepFormat) fail("{}: a later release saved this sweep; update warpline", file.string());
  Sweep sweep;
  bool whole = false;
  try {
    whole = read_list(sweep, json);
  } catch (const Json::exception&) {
    whole = false;
  }
  if (!whole) fail("{}: it is damaged; run the sweep again, which keeps the finished points", file.string());
  for (SweepPoint& point : sweep.points) {
    load_result(point);
    load_failure(point);
  }
  return sweep;
}

}  // namespace warpline
