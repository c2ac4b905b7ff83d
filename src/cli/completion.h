/* What the shells' completion scripts ask: "utrace --complete WORD...". */
#pragma once

#define COMPLETION_OPTION "--complete"

/*
 * Completes the last of WORDS, which may be empty. Prints a line with "KIND N", where N is how much
 * of that word is settled. KIND is "files", "users", or "words", and then each line is a candidate,
 * perhaps with a tab and a description. In "command N", the command starts at word N.
 */
void print_completions(char **words);
