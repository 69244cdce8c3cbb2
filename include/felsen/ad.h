// The differentiation framework. docs/differentiation.md teaches it.
#pragma once

#include "felsen/ad/control.h"
#include "felsen/ad/custom_gradient.h"
#include "felsen/ad/function.h"
#include "felsen/ad/gradient_checker.h"
#include "felsen/ad/ops.h"
#include "felsen/ad/primitive.h"
#include "felsen/ad/source_location.h"
#include "felsen/ad/tape.h"
#include "felsen/ad/transforms.h"
#include "felsen/ad/type.h"
#include "felsen/ad/value.h"
