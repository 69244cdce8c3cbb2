// The felsen command, for the processes that mpirun starts.
#define OMPI_SKIP_MPICXX
#include <mpi.h>

#include <chrono>
#include <limits>
#include <stdexcept>
#include <thread>

#include "tools/command/command.h"
#include "tools/command/terminal.h"

namespace {

int count_of(std::size_t size) {
  if (size > std::numeric_limits<int>::max()) {
    throw std::length_error("a result is too large for MPI");
  }
  return static_cast<int>(size);
}

/// The first process adds and hands on, since an all-reduce need not give all the same bits.
void sum(bool is_first, std::span<double> numbers) {
  const int count = count_of(numbers.size());
  MPI_Reduce(is_first ? MPI_IN_PLACE : numbers.data(), numbers.data(), count, MPI_DOUBLE, MPI_SUM,
             0, MPI_COMM_WORLD);
  MPI_Bcast(numbers.data(), count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
}

std::vector<std::string> gather(int size, const std::string& own) {
  const int length = count_of(own.size());
  std::vector<int> lengths(size);
  MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, MPI_COMM_WORLD);
  std::vector<int> starts = {0};
  for (const int each : lengths) starts.push_back(count_of(std::size_t{0} + starts.back() + each));
  std::string all(starts.back(), '\0');
  MPI_Allgatherv(own.data(), length, MPI_CHAR, all.data(), lengths.data(), starts.data(), MPI_CHAR,
                 MPI_COMM_WORLD);
  std::vector<std::string> texts;
  for (int rank = 0; rank < size; ++rank) texts.push_back(all.substr(starts[rank], lengths[rank]));
  return texts;
}

/// The others may be waiting for this process, so it ends them all. Most failures are everyone's,
/// and the first process has a head start to say so alone.
void end_all(int rank, int status, const std::string& message) {
  std::fflush(stdout);
  if (rank > 0) std::this_thread::sleep_for(std::chrono::seconds(2));
  felsen::command::say("error",
                       rank > 0 ? "rank " + std::to_string(rank) + ": " + message : message);
  MPI_Abort(MPI_COMM_WORLD, status);
}

}  // namespace

int main(int argc, char** argv) {
  int threading = 0;
  int rank = 0;
  int size = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const felsen::ProcessGroup processes{
      static_cast<std::size_t>(rank), static_cast<std::size_t>(size),
      std::bind_front(sum, rank == 0), std::bind_front(gather, size)};
  const int status = felsen::command::run(argc, argv, processes, std::bind_front(end_all, rank));
  MPI_Finalize();
  return rank == 0 ? status : 0;
}
