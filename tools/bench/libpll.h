// The same likelihood in libpll, which is loaded at run time so that two builds can meet.
#pragma once

#include <memory>
#include <string>

#include "tools/bench/peers.h"

namespace felsen::bench {

struct LibpllBuild {
  /// By default, the system's.
  explicit LibpllBuild(const std::string& path = "libpll.so.0");

  /// As libpll-2 has.
  bool has_repeats() const;

  /// Like `beagle_settings`. Repeats are found once for each topology.
  std::vector<std::function<Peer()>> settings(const PeerProblem& problem) const;
  /// One for each setting, having computed that tree.
  std::vector<PathPeer> path_peers(const PeerProblem& problem, const PeerTree& tree,
                                   const std::vector<double>& lengths) const;

  struct Functions;
  std::shared_ptr<const Functions> functions;
};

}  // namespace felsen::bench
