/* The files of a key's folder. An entry is named by its seal; the others add to that name. */
#pragma once

#define LAYOUT_NOTE_SUFFIX ".note"
#define LAYOUT_CLAIM_SUFFIX ".lease"  /* and the generation */
#define LAYOUT_DRAFT_SUFFIX ".draft-" /* and something random */

/* How many results one request can have in a store, as its headers change. */
enum { LAYOUT_SLOT_COUNT = 8 };
