// The unrooted tree on which MCMCTree takes the likelihood's expansion.
#pragma once

#include "felsen/tree.h"

namespace felsen {

/// The branches are in pre-order. The root's first child is taken away if it is internal, else its
/// second, and that node's children come first. Throws `InputError` unless `rooted` is a rooted
/// binary tree of three tips or more.
Tree derooted(const Tree& rooted);

}  // namespace felsen
