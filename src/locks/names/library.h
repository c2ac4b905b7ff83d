/* What is known of the standard libraries of C, C++ and Rust. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* SPACE is an outermost namespace, or NULL. */
bool library_owns_namespace(const char *space);
bool library_owns_file(const char *path);
/* Whether FUNCTION, which may be NULL, calls main or a start routine in a static program. */
bool library_starts_threads(const char *function);
/* A name that is not the programmer's. */
bool library_owns_name(const char *name);

/* The usual name of the lock type NAME, which is in a library's namespace or in none; or NULL. */
const char *library_lock_name(const char *name, bool is_in_namespace, uint64_t size);
/* The size of such a type if the program's DWARF only declares it. */
uint64_t library_lock_size(const char *lock_name);

/* Whether the library's type NAME stands for what it holds or points to, as unique_ptr does. */
bool library_is_wrapper(const char *name);

/* Whether NAME is TEMPLATE, with or without arguments. */
bool library_is_instance(const char *name, const char *template);
