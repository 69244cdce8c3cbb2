// The whole library: felsen.h, with priors, fitting, searching, sampling and reports.
#pragma once

#include "felsen/ancestors.h"
#include "felsen/branch_support.h"
#include "felsen/catalog.h"
#include "felsen/compare.h"
#include "felsen/date.h"
#include "felsen/felsen.h"
#include "felsen/fit.h"
#include "felsen/posterior.h"
#include "felsen/priors.h"
#include "felsen/progress.h"
#include "felsen/report.h"
#include "felsen/sample.h"
#include "felsen/search.h"
#include "felsen/simulate_partitions.h"
