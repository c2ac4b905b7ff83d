/* Chooses among paths that lead to one word, some of which may be left from a freed object. */
#ifndef UTRACE_VARIABLES_RIVALS_H
#define UTRACE_VARIABLES_RIVALS_H

#include "variables/lookup.h"
#include "variables/reach.h"

/* Two paths can reach one address as different things only if one of them dangles. */
bool candidates_agree(const struct candidate *a, const struct candidate *b);

/* Of paths from globals. NULL if there is doubt, and either a local path or disagreement. */
const struct candidate *rivals_choose(const struct lookup *lookup,
				      const struct candidate *candidates, size_t count,
				      bool has_local);

#endif
