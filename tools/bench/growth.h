// The benchmark's rows for size. They start child processes, whose memory they measure.
#pragma once

namespace felsen::bench {

/// What ten times the taxa, the sites or the partitions cost.
void report_growth(int turns);
/// The command on 10,000 genomes of a virus, and on thousands of partitions.
void report_large_jobs();

}  // namespace felsen::bench
