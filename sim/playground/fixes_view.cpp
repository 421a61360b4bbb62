#include <boost/algorithm/string/replace.hpp>

#include "sim/base/text.h"
#include "sim/explain/explanation_report.h"
#include "sim/playground/program.h"
#include "sim/playground/views.h"

namespace warpline::playground {

Json fixes_view(const ExplainedKernel& kernel) {
  const Advice advice = kernel.advice.value_or(Advice{});
  Json fixes = Json::array();
  for (const Fix& fix : advice.fixes) {
    fixes.push_back({{"title", fix.title},
                     {"evidence", evidence_of(fix)},
                     {"how", boost::replace_all_copy(fix_paragraph(fix), std::string(kCodeName) + ":", "line ")},
                     {"sketch", join(fix.sketch, "\n")},
                     {"needs", fix.needs},
                     {"rows", before_and_after(advice, fix)}});
  }
  return {{"fixes", fixes},
          {"why_none", fixes.empty() ? why_no_advice(advice, kernel.result) : ""},
          {"rejected", rejected_rows(advice)},
          {"notes", advice.notes}};
}

}  // namespace warpline::playground
