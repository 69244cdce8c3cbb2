// The whole library.
#pragma once

#include "felsen/ad.h"
#include "felsen/alignment.h"
#include "felsen/error.h"
#include "felsen/incremental.h"
#include "felsen/inference.h"
#include "felsen/io.h"
#include "felsen/likelihood.h"
#include "felsen/model.h"
#include "felsen/parameters.h"
#include "felsen/pruning.h"
#include "felsen/rates.h"
#include "felsen/simulate.h"
#include "felsen/tree.h"
#include "felsen/version.h"
