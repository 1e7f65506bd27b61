/* Clears away what the user's earlier jobs have left, if their savers were killed with them. */
#pragma once

/* Moves each dead job's live spool in this directory to the user's copies. One that cannot go there goes after a week.
 */
void sweep_live_spools(const char *base);
/* Removes the copies that are a month old from the directories in this one. */
void sweep_interim_copies(const char *root);
