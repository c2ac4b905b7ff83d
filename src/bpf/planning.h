/* Compiles the capture plans of a run. See bpf/plan.h. */
#pragma once

#include "bpf/options.h"
#include "bpf/plan.h"

/* PLANS is all zero. Returns how many of the STEPS it has used. */
size_t plans_compile(struct plans *plans, struct plan_step steps[PLAN_STEP_LIMIT],
		     const struct capture_options *options);
