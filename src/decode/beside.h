/* What decode.c offers besides a call's own line. */
#pragma once

#include "decode/decoder.h"

/* operands.c */
bool visit_operands(struct decoder *d, struct operand_visitor *visitor);
bool returns_descriptor(struct decoder *d);

/* dump.c */
void visit_transfer(struct decoder *d, struct transfer_visitor *visitor);
/* namespaces.c */
void emit_new_namespaces(struct decoder *d);
