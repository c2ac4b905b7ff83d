/* Small questions about one DWARF entry. Attributes are sought in its origin and declaration too.
 */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

static inline bool die_reference(Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), target);
}

static inline uint64_t die_number(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) == 0
		       ? value
		       : otherwise;
}

static inline bool die_is_rust(Dwarf_Die *die)
{
	Dwarf_Die unit;

	return dwarf_diecu(die, &unit, NULL, NULL) && dwarf_srclang(&unit) == DW_LANG_Rust;
}

/* A damaged link to a sibling could lead back. */
static inline bool die_to_sibling(Dwarf_Die *die)
{
	const char *before = die->addr;

	return dwarf_siblingof(die, die) == 0 && (const char *)die->addr > before;
}

/* CHILD is a Dwarf_Die. */
#define DIE_FOR_EACH_CHILD(parent, child)                                                          \
	for (bool more = dwarf_child(parent, &(child)) == 0; more; more = die_to_sibling(&(child)))

/* The address that a DW_OP_addr or DW_OP_addrx of LOCATION was linked for. */
static inline bool die_operand_address(Dwarf_Attribute *location, const Dwarf_Op *op,
				       uint64_t *address)
{
	Dwarf_Attribute indexed;

	*address = op->number;
	return op->atom == DW_OP_addr ||
	       (op->atom == DW_OP_addrx && dwarf_getlocation_attr(location, op, &indexed) == 0 &&
		dwarf_formaddr(&indexed, address) == 0);
}
