/* Codes the frames of call sites, each site from those before it.
 *
 * A library makes the same calls in the same order whoever calls it. So the next site is usually the one that followed
 * a similar site before, with the outer frames of the present stack. A site's "similar" site is the latest earlier one
 * that shares the most inner frames with it. */
#pragma once

#include "compress/calls_section.h"
#include "compress/coding/binary_coder.h"

enum { SITE_MOST_FRAMES = 64 };

struct site_model;

struct site_model *site_model_new(struct coder *coder);
/* Codes the references and bytes of a site, which is entity `index`. Returns 1 + the entity of its similar site, or 0
 * if no earlier site has the same innermost frame. */
uint32_t code_site(struct site_model *model, struct entity *entity, uint32_t index);
