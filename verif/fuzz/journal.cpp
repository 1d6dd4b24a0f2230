// A regression's journal, and the reports made from it.
#include "tb/apps/regress/report.h"
#include "verif/fuzz/target.h"

namespace cbar {

void fuzz(const std::string& input) {
  const RegressRecord record = read_journal(as_file(input));
  const RegressReport report(record, record.plan.seeds, "cbar", "out");
  for (const auto form :
       {&RegressReport::text, &RegressReport::html, &RegressReport::junit, &RegressReport::coverage_table}) {
    (report.*form)();
  }
}

}  // namespace cbar
