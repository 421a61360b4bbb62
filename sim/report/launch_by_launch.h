#pragma once

#include <functional>
#include <string_view>

#include "sim/base/json.h"
#include "sim/report/csv_report.h"

// The report on a long program can take gigabytes, so these write it one launch at a time.
namespace warpline {

using TextSink = std::function<void(std::string_view piece)>;

// More fields: `fill` gets each launch's object, and `of_run` goes at the end of the report.
struct JsonAddition {
  std::function<void(std::size_t launch, Json& kernel)> fill;
  Json of_run = Json::object();
};

// The text of run_json().
void write_run_json(const RunResult& result, const JsonAddition& addition, const TextSink& write);

// That of run_csv().
void write_run_csv(const RunResult& result, const CsvAddition& addition, const TextSink& write);

}  // namespace warpline
