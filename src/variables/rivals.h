/* Chooses among paths that lead to one word, some of which may be left from a freed object. */
#ifndef UTRACE_VARIABLES_RIVALS_H
#define UTRACE_VARIABLES_RIVALS_H

#include "variables/lookup.h"
#include "variables/reach.h"

/* Whether both can be true of what is at the address. */
bool candidates_agree(const struct candidate *a, const struct candidate *b);

/* Whether LOCAL, which may have no fit, contradicts GLOBAL, or one did at an earlier look. */
bool rivals_dangles(const struct lookup *lookup, const struct candidate *global,
		    const struct candidate *local);

/* Of paths from globals. NULL if there is doubt, and either a local path or disagreement. */
const struct candidate *rivals_choose(const struct lookup *lookup,
				      const struct candidate *candidates, size_t count,
				      bool has_local);

#endif
