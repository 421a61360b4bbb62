// The text of sweep_report.h.
#include <set>

#include "sim/base/text.h"
#include "sim/base/text_table.h"
#include "sim/sweep/means_report.h"
#include "sim/sweep/sweep_report.h"
#include "sim/sweep/sweep_view.h"

namespace warpline {

std::string sweep_text(const Sweep& sweep, bool only_means) {
  std::vector<std::string> paragraphs;
  if (!sweep.title.empty()) paragraphs.push_back(wrap(printable(sweep.title)));
  std::set<std::string> conditions;
  for (const SweepSection& section : sections_of(sweep)) {
    const std::string stated = section.conditions.empty() ? "" : wrap(section.conditions, "Conditions: ");
    if (only_means) {
      if (!stated.empty() && conditions.insert(stated).second) paragraphs.push_back(stated);
      continue;
    }
    SectionTable cells = table_of(sweep, section);
    TextTable table(cells.alignment);
    for (std::vector<std::string>& row : cells.rows) table.add_row(std::move(row));
    // A row is known only by its values, and two files' names may differ only at their ends.
    paragraphs.push_back(wrap(printable(section.title)) + stated + table.render(2, TextTable::kAnyWidth));
  }
  if (const std::string means = means_text(sweep); !means.empty()) paragraphs.push_back(means);
  std::string notes;
  for (const std::string& note : notes_of(sweep)) notes += wrap(printable(note), "Note: ");
  if (!notes.empty()) paragraphs.push_back(notes);
  return join(paragraphs, "\n");
}

}  // namespace warpline
