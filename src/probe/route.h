/* The one route from a batch of keys to a kind. */
#pragma once

#include "probe/job.h"

/* The filter is ready for the job, which has at least one key. */
bg_status bg_run_job(const bg_job *job);
