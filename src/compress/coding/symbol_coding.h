/* Codes the symbols of loop bodies and roots. The next symbol is usually one that no loop has held yet, or the one that
 * came next in an earlier stretch of the same symbols. */
#pragma once

#include "compress/calls_section.h"
#include "compress/coding/binary_coder.h"

struct symbol_model;

struct symbol_model *symbol_model_new(struct coder *coder, const struct calls_section *section);
/* Codes the references of a body or root, which is entity `index`. The earlier entities must have their types. */
void code_symbols(struct symbol_model *model, struct entity *loop, uint32_t index);
