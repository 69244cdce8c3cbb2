// How felsen's costs change with the categories, the threads and the size of the data.
// Each function prints a table.
#pragma once

namespace felsen::bench {

void report_categories(int turns);
void report_threads(int turns);
void report_growth(int turns);
/// A gradient on 10,000 taxa and 30,000 sites, from files, by the felsen command's own code.
void report_outbreak();

}  // namespace felsen::bench
